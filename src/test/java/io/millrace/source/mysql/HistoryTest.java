package io.millrace.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.fixture.MysqlDatabase;
import io.millrace.fixture.MysqlServer;
import io.millrace.fixture.MysqlServer.Product;
import io.millrace.fixture.Waits;
import io.millrace.model.change.Change;
import io.millrace.model.change.Position;
import io.millrace.source.TableCheck;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Tag("slow")
class HistoryTest {
    private static final String TABLE = "CREATE TABLE t (id int PRIMARY KEY)";

    @ParameterizedTest
    @EnumSource
    void aReaderThatIsCutOffInsideATransactionGoesOnWithItsNextRow(Product product) {
        try (MysqlFixture fixture = new MysqlFixture(product)) {
            fixture.sql(TABLE, "CREATE TABLE other LIKE t");
            fixture.follow("t");
            List<String> values = IntStream.rangeClosed(1, 5000)
                    .mapToObj(id -> "(" + id + ")")
                    .toList();
            fixture.sql("BEGIN; INSERT INTO other VALUES (1); INSERT INTO t VALUES " + String.join(",", values)
                    + "; COMMIT");
            List<Change> first = fixture.take(2500);
            fixture.log.confirm(fixture.log.position());
            fixture.database.server().killBinlogReaders();

            fixture.open(fixture.log.position());
            assertThat(fixture.drain())
                    .map(change -> Integer.parseInt(change.after().text(0)))
                    .isEqualTo(IntStream.rangeClosed(2501, 5000).boxed().toList());

            fixture.restart(null);
            assertThat(fixture.take(2500))
                    .map(Change::position)
                    .isEqualTo(first.stream().map(Change::position).toList());
        }
    }

    @Test
    void whatRedisHasShowsARestoreToAReaderWithoutAJournal() {
        try (MysqlFixture fixture = new MysqlFixture(Product.MARIADB)) {
            fixture.sql(TABLE);
            fixture.follow("t");
            Position start = fixture.log.start();
            fixture.delivered = start;
            fixture.restart(null);
            assertThat(fixture.log.start()).isEqualTo(start);

            fixture.delivered = new Position(start.history(), start.commit() + 1_000_000, 0);
            fixture.restart(null);

            assertThat(fixture.log.start().history()).isEqualTo(start.history() + 1);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aPurgedBinlogStartsANewHistoryOnlyIfItHeldSomethingUnread(Product product) {
        try (MysqlFixture fixture = new MysqlFixture(product)) {
            fixture.sql(TABLE);
            fixture.follow("t");
            fixture.sql("INSERT INTO t VALUES (1)");
            fixture.drain();
            Position read = fixture.log.position();
            fixture.log.confirm(read);
            fixture.database.server().purgeBinlog();
            fixture.restart(read);
            assertThat(fixture.log.start()).isEqualTo(read);

            fixture.sql("INSERT INTO t VALUES (2)");
            fixture.database.server().purgeBinlog();
            fixture.restart(read);
            assertThat(fixture.log.start().history()).isEqualTo(read.history() + 1);
            fixture.sql("INSERT INTO t VALUES (3)");
            assertThat(fixture.drainTexts()).containsExactly("INSERT ('3')");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aPromotedReplicaGoesOnWhereThePrimaryStoppedUnlessItLacksWhatWasRead(Product product) {
        try (MysqlServer primary = MysqlServer.start(product);
                MysqlServer replica = primary.startReplica();
                MysqlFixture level = new MysqlFixture(primary);
                MysqlFixture ahead = new MysqlFixture(primary)) {
            for (MysqlFixture fixture : List.of(level, ahead)) {
                fixture.sql(TABLE);
            }
            level.follow("t");
            ahead.follow("t");
            level.sql("INSERT INTO t VALUES (1)", "INSERT INTO t VALUES (2), (3)");
            level.take(2);
            replica.awaitLevelWith(primary);
            replica.admin().execute("STOP REPLICA");
            ahead.sql("INSERT INTO t VALUES (1)");
            ahead.take(1);
            primary.kill();

            MysqlDatabase promoted = new MysqlDatabase(replica, level.database.name());
            promoted.execute("INSERT INTO t VALUES (4)", "INSERT INTO t VALUES (5)");
            Position read = level.log.position();
            level.connect(promoted.credentials());
            level.open(read);
            assertThat(level.log.start()).isEqualTo(read);
            assertThat(level.drainTexts()).containsExactly("INSERT ('3')", "INSERT ('4')", "INSERT ('5')");

            Position phantom = ahead.log.position();
            ahead.connect(new MysqlDatabase(replica, ahead.database.name()).credentials());
            ahead.open(phantom);
            assertThatThrownBy(ahead::drain).hasMessageContaining("lacks transactions");
            ahead.open(phantom);
            assertThat(ahead.log.start().history()).isEqualTo(phantom.history() + 1);
        }
    }

    @Test
    void aTaggedGtidIsCountedAndResumedFrom() {
        try (MysqlFixture fixture = new MysqlFixture(Product.MYSQL)) {
            fixture.sql(TABLE);
            fixture.follow("t");
            fixture.sql("SET gtid_next = 'AUTOMATIC:nightly'", "INSERT INTO t VALUES (1)");
            assertThat(fixture.drainTexts()).containsExactly("INSERT ('1')");
            Position read = fixture.log.position();
            assertThat(fixture.copy("t").cut()).isEqualTo(read);
            fixture.log.confirm(read);
            fixture.restart(null);
            fixture.sql("FLUSH LOCAL BINARY LOGS", "INSERT INTO t VALUES (2)");
            assertThat(fixture.log.start()).isEqualTo(read);
            assertThat(fixture.drainTexts()).containsExactly("INSERT ('2')");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aServerThatWasResetAndHasRunPastTheOldCountStartsANewHistory(Product product) {
        try (MysqlServer server = MysqlServer.start(product);
                MysqlFixture fixture = new MysqlFixture(server)) {
            if (product == Product.MYSQL) {
                fixture.sql("SET GLOBAL gtid_purged = '+11111111-2222-3333-4444-555555555555:1-50'");
            }
            fixture.sql(TABLE);
            fixture.follow("t");
            fixture.sql("INSERT INTO t VALUES (1)");
            fixture.drain();
            Position read = fixture.log.position();
            fixture.log.confirm(read);
            awaitNextSecond(fixture);
            fixture.sql("FLUSH LOCAL BINARY LOGS", "INSERT INTO t VALUES (2)");
            fixture.restart(read);
            assertThat(fixture.drainTexts()).as("after a rotation").containsExactly("INSERT ('2')");

            fixture.source.close();
            server.killBinlogReaders();
            awaitNextSecond(fixture);
            fixture.sql(product == Product.MYSQL ? "RESET BINARY LOGS AND GTIDS" : "RESET MASTER");
            if (product == Product.MYSQL) {
                fixture.sql("SET GLOBAL gtid_purged = '+11111111-2222-3333-4444-555555555555:1-50'");
            }
            IntStream.range(10, 20).forEach(id -> fixture.sql("INSERT INTO t VALUES (" + id + ")"));
            fixture.restart(read);

            assertThatThrownBy(fixture::drain).hasMessageContaining("reset or restored");
            fixture.open(read);
            assertThat(fixture.log.start().history()).isEqualTo(read.history() + 1);
        }
    }

    @Test
    void transactionsThatAreAddedToGtidPurgedByHandStartANewHistory() {
        try (MysqlServer server = MysqlServer.start(Product.MYSQL);
                MysqlFixture fixture = new MysqlFixture(server)) {
            fixture.sql(TABLE);
            fixture.follow("t");
            fixture.sql("SET gtid_next = 'AUTOMATIC:tagged'", "INSERT INTO t VALUES (1)");
            fixture.drain();
            Position read = fixture.log.position();
            fixture.restart(read);
            awaitNextSecond(fixture);
            fixture.sql("FLUSH LOCAL BINARY LOGS", "INSERT INTO t VALUES (2)");
            assertThat(fixture.drainTexts()).containsExactly("INSERT ('2')");

            fixture.sql("SET GLOBAL gtid_purged = '+11111111-2222-3333-4444-555555555555:1-50'");

            assertThatThrownBy(fixture::drain).hasMessageContaining("never in its binlog");
            fixture.open(read);
            assertThat(fixture.log.start().history()).isEqualTo(read.history() + 1);
        }
    }

    /** The file is edited, since only Aurora writes such events. The server sends them on like any other. */
    @Test
    void anUnknownEventBetweenTransactionsCostsOneCopyOrNoneIfItIsIgnorable() throws IOException {
        try (MysqlServer server = MysqlServer.start(Product.MARIADB);
                MysqlFixture fixture = new MysqlFixture(server)) {
            fixture.sql(TABLE);
            fixture.follow("t");
            Position start = fixture.log.position();
            fixture.sql("INSERT INTO t VALUES (1)");
            MysqlFixture.Copy copy = fixture.copy("t");

            addUnknownEvent(fixture, 0x80);
            readAgain(fixture, start);
            assertThat(fixture.check(copy)).isInstanceOf(TableCheck.Intact.class);

            addUnknownEvent(fixture, 0);
            readAgain(fixture, start);
            assertThat(fixture.check(copy))
                    .isInstanceOfSatisfying(
                            TableCheck.ChangesMissed.class,
                            missed -> assertThat(missed.reason()).contains("type 100"));

            MysqlFixture.Copy again = fixture.copy("t");
            readAgain(fixture, start);
            assertThat(again.cut()).isEqualTo(copy.cut());
            assertThat(fixture.check(again)).isInstanceOf(TableCheck.Intact.class);
        }
    }

    /** Once the server says that it has sent everything, the rest is in the socket. */
    private static void readAgain(MysqlFixture fixture, Position start) {
        fixture.restart(start);
        Waits.await()
                .until(() -> fixture.database
                        .column(
                                "SELECT state FROM information_schema.processlist WHERE command = 'Binlog Dump' ORDER BY id DESC")
                        .get(0)
                        .contains("has sent all binlog"));
        assertThat(fixture.drainTexts()).containsExactly("INSERT ('1')");
    }

    /** Turns the event that closes the current file into one of the type 100. */
    private static void addUnknownEvent(MysqlFixture fixture, int flags) throws IOException {
        String name = fixture.database.value("SHOW MASTER STATUS");
        fixture.sql("FLUSH LOCAL BINARY LOGS");
        Path file = Path.of(fixture.database.value("SELECT @@datadir"), name);
        try (RandomAccessFile log = new RandomAccessFile(file.toFile(), "rw")) {
            long last = 4;
            for (long at = last; at < log.length(); at += Integer.reverseBytes(log.readInt())) {
                last = at;
                log.seek(at + 9);
            }
            log.seek(last + 4);
            log.write(100);
            log.seek(last + 17);
            log.write(flags);
            byte[] event = new byte[(int) (log.length() - last) - Integer.BYTES];
            log.seek(last);
            log.readFully(event);
            CRC32 checksum = new CRC32();
            checksum.update(event);
            log.writeInt(Integer.reverseBytes((int) checksum.getValue()));
        }
    }

    private static void awaitNextSecond(MysqlFixture fixture) {
        String now = fixture.database.value("SELECT UNIX_TIMESTAMP()");
        Waits.await()
                .until(() -> !fixture.database.value("SELECT UNIX_TIMESTAMP()").equals(now));
    }
}
