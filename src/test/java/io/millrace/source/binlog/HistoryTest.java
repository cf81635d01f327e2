package io.millrace.source.binlog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.change.Change;
import io.millrace.change.Position;
import io.millrace.fixture.MysqlDatabase;
import io.millrace.fixture.MysqlServer;
import io.millrace.fixture.MysqlServer.Product;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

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
            rig.sql("INSERT INTO t VALUES (2)");
            assertThat(rig.log.start()).isEqualTo(read);
            assertThat(rig.drainTexts()).containsExactly("INSERT ('2')");
        }
    }
}
