package io.millrace.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.fixture.MysqlDatabase;
import io.millrace.fixture.MysqlServer;
import io.millrace.fixture.MysqlServer.Product;
import io.millrace.fixture.Patience;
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
        try (Rig rig = new Rig(product)) {
            rig.sql(TABLE, "CREATE TABLE other LIKE t");
            rig.follow("t");
            List<String> values = IntStream.rangeClosed(1, 5000)
                    .mapToObj(id -> "(" + id + ")")
                    .toList();
            rig.sql("BEGIN; INSERT INTO other VALUES (1); INSERT INTO t VALUES " + String.join(",", values)
                    + "; COMMIT");
            List<Change> first = rig.take(2500);
            rig.log.confirm(rig.log.position());
            rig.database.server().killBinlogReaders();

            rig.open(rig.log.position());
            assertThat(rig.drain())
                    .map(change -> Integer.parseInt(change.after().text(0)))
                    .isEqualTo(IntStream.rangeClosed(2501, 5000).boxed().toList());

            rig.restart(null);
            assertThat(rig.take(2500))
                    .map(Change::position)
                    .isEqualTo(first.stream().map(Change::position).toList());
        }
    }

    @Test
    void whatRedisHasShowsARestoreToAReaderWithoutAJournal() {
        try (Rig rig = new Rig(Product.MARIADB)) {
            rig.sql(TABLE);
            rig.follow("t");
            Position start = rig.log.start();
            rig.delivered = start;
            rig.restart(null);
            assertThat(rig.log.start()).isEqualTo(start);

            rig.delivered = new Position(start.history(), start.commit() + 1_000_000, 0);
            rig.restart(null);

            assertThat(rig.log.start().history()).isEqualTo(start.history() + 1);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aPurgedBinlogStartsANewHistoryOnlyIfItHeldSomethingUnread(Product product) {
        try (Rig rig = new Rig(product)) {
            rig.sql(TABLE);
            rig.follow("t");
            rig.sql("INSERT INTO t VALUES (1)");
            rig.drain();
            Position read = rig.log.position();
            rig.log.confirm(read);
            rig.database.server().purgeBinlog();
            rig.restart(read);
            assertThat(rig.log.start()).isEqualTo(read);

            rig.sql("INSERT INTO t VALUES (2)");
            rig.database.server().purgeBinlog();
            rig.restart(read);
            assertThat(rig.log.start().history()).isEqualTo(read.history() + 1);
            rig.sql("INSERT INTO t VALUES (3)");
            assertThat(rig.drainTexts()).containsExactly("INSERT ('3')");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aPromotedReplicaGoesOnWhereThePrimaryStoppedUnlessItLacksWhatWasRead(Product product) {
        try (MysqlServer primary = MysqlServer.start(product);
                MysqlServer replica = primary.startReplica();
                Rig level = new Rig(primary);
                Rig ahead = new Rig(primary)) {
            for (Rig rig : List.of(level, ahead)) {
                rig.sql(TABLE);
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
        try (Rig rig = new Rig(Product.MYSQL)) {
            rig.sql(TABLE);
            rig.follow("t");
            rig.sql("SET gtid_next = 'AUTOMATIC:nightly'", "INSERT INTO t VALUES (1)");
            assertThat(rig.drainTexts()).containsExactly("INSERT ('1')");
            Position read = rig.log.position();
            assertThat(rig.copy("t").cut()).isEqualTo(read);
            rig.log.confirm(read);
            rig.restart(null);
            rig.sql("FLUSH LOCAL BINARY LOGS", "INSERT INTO t VALUES (2)");
            assertThat(rig.log.start()).isEqualTo(read);
            assertThat(rig.drainTexts()).containsExactly("INSERT ('2')");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aServerThatWasResetAndHasRunPastTheOldCountStartsANewHistory(Product product) {
        try (MysqlServer server = MysqlServer.start(product);
                Rig rig = new Rig(server)) {
            if (product == Product.MYSQL) {
                rig.sql("SET GLOBAL gtid_purged = '+11111111-2222-3333-4444-555555555555:1-50'");
            }
            rig.sql(TABLE);
            rig.follow("t");
            rig.sql("INSERT INTO t VALUES (1)");
            rig.drain();
            Position read = rig.log.position();
            rig.log.confirm(read);
            awaitNextSecond(rig);
            rig.sql("FLUSH LOCAL BINARY LOGS", "INSERT INTO t VALUES (2)");
            rig.restart(read);
            assertThat(rig.drainTexts()).as("after a rotation").containsExactly("INSERT ('2')");

            rig.source.close();
            server.killBinlogReaders();
            awaitNextSecond(rig);
            rig.sql(product == Product.MYSQL ? "RESET BINARY LOGS AND GTIDS" : "RESET MASTER");
            if (product == Product.MYSQL) {
                rig.sql("SET GLOBAL gtid_purged = '+11111111-2222-3333-4444-555555555555:1-50'");
            }
            IntStream.range(10, 20).forEach(id -> rig.sql("INSERT INTO t VALUES (" + id + ")"));
            rig.restart(read);

            assertThatThrownBy(rig::drain).hasMessageContaining("reset or restored");
            rig.open(read);
            assertThat(rig.log.start().history()).isEqualTo(read.history() + 1);
        }
    }

    @Test
    void transactionsThatAreAddedToGtidPurgedByHandStartANewHistory() {
        try (MysqlServer server = MysqlServer.start(Product.MYSQL);
                Rig rig = new Rig(server)) {
            rig.sql(TABLE);
            rig.follow("t");
            rig.sql("SET gtid_next = 'AUTOMATIC:tagged'", "INSERT INTO t VALUES (1)");
            rig.drain();
            Position read = rig.log.position();
            rig.restart(read);
            awaitNextSecond(rig);
            rig.sql("FLUSH LOCAL BINARY LOGS", "INSERT INTO t VALUES (2)");
            assertThat(rig.drainTexts()).containsExactly("INSERT ('2')");

            rig.sql("SET GLOBAL gtid_purged = '+11111111-2222-3333-4444-555555555555:1-50'");

            assertThatThrownBy(rig::drain).hasMessageContaining("never in its binlog");
            rig.open(read);
            assertThat(rig.log.start().history()).isEqualTo(read.history() + 1);
        }
    }

    /** The file is edited, since only Aurora writes such events. The server sends them on like any other. */
    @Test
    void anUnknownEventBetweenTransactionsCostsOneCopyOrNoneIfItIsIgnorable() throws IOException {
        try (MysqlServer server = MysqlServer.start(Product.MARIADB);
                Rig rig = new Rig(server)) {
            rig.sql(TABLE);
            rig.follow("t");
            Position start = rig.log.position();
            rig.sql("INSERT INTO t VALUES (1)");
            Rig.Copy copy = rig.copy("t");

            addUnknownEvent(rig, 0x80);
            readAgain(rig, start);
            assertThat(rig.check(copy)).isInstanceOf(TableCheck.Intact.class);

            addUnknownEvent(rig, 0);
            readAgain(rig, start);
            assertThat(rig.check(copy))
                    .isInstanceOfSatisfying(
                            TableCheck.ChangesMissed.class,
                            missed -> assertThat(missed.reason()).contains("type 100"));

            Rig.Copy again = rig.copy("t");
            readAgain(rig, start);
            assertThat(again.cut()).isEqualTo(copy.cut());
            assertThat(rig.check(again)).isInstanceOf(TableCheck.Intact.class);
        }
    }

    /** Once the server says that it has sent everything, the rest is in the socket. */
    private static void readAgain(Rig rig, Position start) {
        rig.restart(start);
        Patience.await()
                .until(() -> rig.database
                        .column(
                                "SELECT state FROM information_schema.processlist WHERE command = 'Binlog Dump' ORDER BY id DESC")
                        .get(0)
                        .contains("has sent all binlog"));
        assertThat(rig.drainTexts()).containsExactly("INSERT ('1')");
    }

    /** Turns the event that closes the current file into one of the type 100. */
    private static void addUnknownEvent(Rig rig, int flags) throws IOException {
        String name = rig.database.value("SHOW MASTER STATUS");
        rig.sql("FLUSH LOCAL BINARY LOGS");
        Path file = Path.of(rig.database.value("SELECT @@datadir"), name);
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

    private static void awaitNextSecond(Rig rig) {
        String now = rig.database.value("SELECT UNIX_TIMESTAMP()");
        Patience.await()
                .until(() -> !rig.database.value("SELECT UNIX_TIMESTAMP()").equals(now));
    }
}
