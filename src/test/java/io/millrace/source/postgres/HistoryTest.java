package io.millrace.source.postgres;

import static io.millrace.source.postgres.Rig.QUIETLY;
import static io.millrace.source.postgres.Rig.texts;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.millrace.fixture.Database;
import io.millrace.fixture.Patience;
import io.millrace.fixture.PostgresServer;
import io.millrace.model.change.Position;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.problem.Problem;
import io.millrace.source.ChangeLog;
import io.millrace.source.Source;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.core.env.StandardEnvironment;

/** The slot is gone, ahead, held or on another server: the log never goes on as if nothing had happened. */
@Tag("slow")
class HistoryTest {
    @AutoClose
    private final Rig rig = new Rig();

    @Test
    void aDroppedSlotBeginsANewHistory() {
        Position before = readAndStop(rig);
        rig.database.rows("SELECT pg_drop_replication_slot(?)", rig.slot);

        ChangeLog log = rig.open(before);

        assertThat(before.history()).isEqualTo(1);
        assertThat(log.start().history()).isEqualTo(2);
        assertWorks(rig, log);
        log.close();
        assertThat(rig.open(before).start())
                .as("after a crash before the caller took note")
                .isEqualTo(log.start());
    }

    @Test
    void aSlotThatSomeoneMovedStartsLaterThanAsked() {
        Position before = readAndStop(rig);
        rig.sql("DELETE FROM t WHERE id = 1");
        rig.database.rows("SELECT pg_replication_slot_advance(?, pg_current_wal_lsn())", rig.slot);

        assertThat(rig.open(before).start()).isGreaterThan(before);
    }

    @Test
    void aPositionBeyondTheServersWalMeansThatItWasRestored() {
        Position before = readAndStop(rig);

        ChangeLog log = rig.open(new Position(1, before.commit() + (1L << 40), 0));

        assertThat(log.start().history()).isEqualTo(2);
        assertWorks(rig, log);
    }

    @Test
    void aRestoreWhoseWalHasGrownPastThePositionBeginsANewHistoryAndACrashDoesNot() {
        try (PostgresServer server = PostgresServer.start();
                Rig own = new Rig(server)) {
            readAndStop(own);
            Runnable restore = server.snapshotVolume();
            String restart = "SELECT restart_lsn - '0/0' FROM pg_replication_slots";
            long backedUp = own.database.number(restart);
            ChangeLog log = own.open(null);
            Patience.await().until(() -> {
                own.sql("UPDATE t SET n = n + 1", "CHECKPOINT");
                own.drain(log);
                log.confirm(log.position());
                return own.database.number(restart) > backedUp;
            });
            own.memory.delivered = log.position();
            own.source.retainedBytes();

            server.kill();
            server.restart();
            log.close();
            try (ChangeLog afterCrash = own.open(null)) {
                assertThat(afterCrash.start().history()).isEqualTo(1);
            }

            restore.run();
            own.sql("SELECT pg_switch_wal()", "DELETE FROM t WHERE id = 1");
            own.source.retainedBytes();
            assertThat(own.database.number("SELECT pg_current_wal_flush_lsn() - '0/0'"))
                    .isGreaterThan(own.memory.delivered.commit());
            assertThat(own.open(null).start().history()).isEqualTo(2);
        }
    }

    @Test
    void whatAnEarlierReleaseRememberedKeepsItsHistory() {
        Position before = readAndStop(rig);
        rig.memory.remember(rig.database.value("""
                SELECT format('{"format":1,"history":1,"systemId":"%s","timeline":1,"database":"%s","slot":"%s",'
                              '"publication":%s,"madeSlot":true,"lastCut":0}',
                              system_identifier, current_database(), pubname, oid)
                FROM pg_control_system(), pg_publication"""));

        assertThat(rig.open(before).start()).isEqualTo(before);
    }

    @Test
    void anotherToolsSlotIsNotTakenOverAgainByAReplicaWithoutTheJournal() {
        String slot = "old_" + rig.pipelineId;
        rig.sql(
                "CREATE PUBLICATION old FOR TABLE t",
                "SELECT pg_create_logical_replication_slot('" + slot + "', 'pgoutput')");
        Credentials names = rig.credentials(PostgresServer.USER, Map.of("slotName", slot, "publicationName", "old"));
        try (ChangeLog first = rig.source(names).openLog(null, QUIETLY)) {
            assertThat(first.inherited()).contains(first.start());
            rig.memory.delivered = first.start();
        }

        assertThat(rig.source(names).openLog(null, QUIETLY).inherited()).isEmpty();
    }

    @Test
    void aPublicationDroppedUnderARunningLogMeansANewSlot() {
        ChangeLog log = rig.follow("t");
        rig.sql("DROP PUBLICATION " + rig.slot, "DELETE FROM t WHERE id = 1");
        assertThat(Rig.failureOf(log).code()).isEqualTo(Problem.Code.HISTORY_LOST);

        rig.source.follow(Rig.tables("t"));
        ChangeLog next = rig.open(log.position());

        assertThat(next.start().history()).isEqualTo(2);
        assertWorks(rig, next);
    }

    @Test
    void aSlotOlderThanItsPublicationIsReplacedInsteadOfFailingForEver() {
        assumeTrue(rig.database.server().majorVersion() < 18, "Later servers skip such changes themselves");
        rig.database.rows("SELECT pg_create_logical_replication_slot(?, 'pgoutput')", rig.slot);
        rig.sql("DELETE FROM t WHERE id = 1");
        Source heir = rig.source(rig.database.credentials(), rig.memory, Duration.ZERO);
        heir.follow(Rig.tables("t"));
        assertThat(Rig.problemOf(() -> Rig.read(heir.openLog(null, QUIETLY), 1)).code())
                .isEqualTo(Problem.Code.HISTORY_LOST);

        assertWorks(rig, rig.open(null));
    }

    @Test
    void theSenderOfADeadPredecessorIsEnded() {
        ChangeLog predecessor = rig.follow("t");

        ChangeLog successor = rig.source(rig.database.credentials()).openLog(predecessor.start(), QUIETLY);

        assertThat(successor.start()).isEqualTo(predecessor.start());
        assertWorks(rig, successor);
    }

    @Test
    void anotherPipelinesReaderIsLeftAlone() {
        ChangeLog log = rig.follow("t");
        Map<String, String> same = Map.of("slotName", rig.slot, "publicationName", rig.slot);

        try (Source other = new PostgresDescriptor()
                .connector(new StandardEnvironment())
                .create("other", rig.credentials(PostgresServer.USER, same), new Rig.Memory())) {
            assertThat(other.logIdentity()).isEqualTo(rig.source.logIdentity());
            assertThat(Rig.problemOf(() -> other.openLog(null, QUIETLY)).message())
                    .contains("Another Millrace service reads");
            other.dropLog();
        }

        assertWorks(rig, log);
    }

    @Test
    void anOpenTransactionThatHoldsUpANewSlotIsNamedAndLeavesNoSlot() throws SQLException {
        rig.source.follow(Rig.tables("t"));
        List<Problem> told = new CopyOnWriteArrayList<>();
        try (Connection open = rig.database.connect()) {
            open.setAutoCommit(false);
            open.createStatement().execute("INSERT INTO t VALUES (99, 'open', 0)");
            String pid = rig.database.value(
                    "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND backend_xid IS NOT NULL");
            CompletableFuture<ChangeLog> opening = CompletableFuture.supplyAsync(
                    () -> rig.source.openLog(null, told::add), task -> new Thread(task).start());

            Patience.await().until(() -> !told.isEmpty());
            assertThat(told.get(0).message()).contains("pid " + pid, "seconds");
            rig.source.close();

            Patience.await().until(opening::isCompletedExceptionally);
            Patience.await().until(() -> rig.database.slots().isEmpty());
        }
    }

    @Test
    void anInvalidatedSlotOrAnotherServerBeginsANewHistory() {
        try (PostgresServer server = PostgresServer.start("max_slot_wal_keep_size=1MB");
                Rig own = new Rig(server)) {
            Position before = readAndStop(own);
            Patience.await().until(() -> {
                own.sql("UPDATE t SET n = n + 1", "SELECT pg_switch_wal()", "CHECKPOINT");
                return own.database
                        .value("SELECT wal_status FROM pg_replication_slots")
                        .equals("lost");
            });

            ChangeLog log = own.open(before);
            assertThat(log.start().history()).isEqualTo(2);
            assertWorks(own, log);

            Source moved = own.source(rig.database.credentials());
            moved.follow(Rig.tables("t"));
            assertThat(moved.openLog(log.position(), QUIETLY).start().history()).isEqualTo(3);
            assertThat(moved.logIdentity()).isNotEqualTo(own.source.logIdentity());
            moved.close();
        }
    }

    @Test
    void aFastShutdownDoesNotWaitForUnconfirmedChangesAndTheLogGoesOnAfterIt() {
        try (PostgresServer server = PostgresServer.start();
                Rig own = new Rig(server)) {
            ChangeLog log = own.follow("t");
            assertWorks(own, log);

            CompletableFuture<Void> restart =
                    CompletableFuture.runAsync(server::restart, task -> new Thread(task).start());
            assertThat(Rig.failureOf(log).code()).isEqualTo(Problem.Code.UNREACHABLE);
            restart.join();

            own.sql("DELETE FROM t WHERE id = 1");
            ChangeLog next = own.open(log.position());
            assertThat(next.start()).isEqualTo(log.position());
            assertThat(own.drain(next)).hasSize(1);
        }
    }

    @Test
    void aFailoverKeepsTheHistoryUnlessThePositionIsPastTheSwitchPoint() {
        assumeTrue(rig.database.server().majorVersion() >= 17, "Earlier slots do not fail over");
        try (PostgresServer primary = PostgresServer.start();
                PostgresServer standby = primary.startStandby();
                Rig shared = new Rig(primary);
                Rig lost = new Rig(primary)) {
            ChangeLog log = shared.follow("t");
            ChangeLog lostLog = lost.follow("t");
            Patience.await().until(() -> {
                primary.admin().execute("SELECT pg_log_standby_snapshot()");
                // A slot is taken over only once it needs nothing older than the standby has.
                for (ChangeLog reader : List.of(log, lostLog)) {
                    reader.next(Rig.EVERYTHING, true);
                    reader.next(Rig.EVERYTHING, false);
                    reader.confirm(reader.position());
                }
                standby.awaitLevelWith(primary);
                standby.admin().execute("SELECT pg_sync_replication_slots()");
                return standby.admin().number("SELECT count(*) FROM pg_replication_slots WHERE NOT temporary") == 2;
            });
            shared.sql("DELETE FROM t WHERE id = 1");
            standby.awaitLevelWith(primary);
            standby.promote();
            assertWorks(lost, lostLog);
            Database promoted = standby.database(shared.database.name());
            promoted.execute("CREATE TABLE filler AS SELECT generate_series(1, 10000)");

            ChangeLog next = shared.source(promoted.credentials()).openLog(log.position(), QUIETLY);
            Source diverged = lost.source(standby.database(lost.database.name()).credentials());

            assertThat(next.start()).isEqualTo(log.position());
            assertThat(texts(Rig.read(next, 1))).containsExactly("DELETE t from ('1', UNCHANGED, UNCHANGED)");
            assertThat(diverged.openLog(lostLog.position(), QUIETLY).start().history())
                    .isEqualTo(2);
        }
    }

    private static Position readAndStop(Rig rig) {
        ChangeLog log = rig.follow("t");
        rig.drain(log);
        log.close();
        rig.awaitSlotReleased();
        return log.position();
    }

    private static void assertWorks(Rig rig, ChangeLog log) {
        rig.sql("INSERT INTO t VALUES (50, 'new', 0)");
        assertThat(texts(rig.drain(log))).containsExactly("INSERT t ('50', 'new', '0')");
    }
}
