package io.millrace.source.postgres;

import static io.millrace.source.postgres.PostgresFixture.QUIETLY;
import static io.millrace.source.postgres.PostgresFixture.texts;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.millrace.fixture.PostgresDatabase;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.Waits;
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
    private final PostgresFixture fixture = new PostgresFixture();

    @Test
    void aDroppedSlotBeginsANewHistory() {
        Position before = readAndStop(fixture);
        fixture.database.rows("SELECT pg_drop_replication_slot(?)", fixture.slot);

        ChangeLog log = fixture.open(before);

        assertThat(before.history()).isEqualTo(1);
        assertThat(log.start().history()).isEqualTo(2);
        assertWorks(fixture, log);
        log.close();
        assertThat(fixture.open(before).start())
                .as("after a crash before the caller took note")
                .isEqualTo(log.start());
    }

    @Test
    void aSlotThatSomeoneMovedStartsLaterThanAsked() {
        Position before = readAndStop(fixture);
        fixture.sql("DELETE FROM t WHERE id = 1");
        fixture.database.rows("SELECT pg_replication_slot_advance(?, pg_current_wal_lsn())", fixture.slot);

        assertThat(fixture.open(before).start()).isGreaterThan(before);
    }

    @Test
    void aPositionBeyondTheServersWalMeansThatItWasRestored() {
        Position before = readAndStop(fixture);

        ChangeLog log = fixture.open(new Position(1, before.commit() + (1L << 40), 0));

        assertThat(log.start().history()).isEqualTo(2);
        assertWorks(fixture, log);
    }

    @Test
    void aRestoreWhoseWalHasGrownPastThePositionBeginsANewHistoryAndACrashDoesNot() {
        try (PostgresServer server = PostgresServer.start();
                PostgresFixture own = new PostgresFixture(server)) {
            readAndStop(own);
            Runnable restore = server.snapshotVolume();
            String restart = "SELECT restart_lsn - '0/0' FROM pg_replication_slots";
            long backedUp = own.database.number(restart);
            ChangeLog log = own.open(null);
            Waits.await().until(() -> {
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
        Position before = readAndStop(fixture);
        fixture.memory.remember(fixture.database.value("""
                SELECT format('{"format":1,"history":1,"systemId":"%s","timeline":1,"database":"%s","slot":"%s",'
                              '"publication":%s,"madeSlot":true,"lastCut":0}',
                              system_identifier, current_database(), pubname, oid)
                FROM pg_control_system(), pg_publication"""));

        assertThat(fixture.open(before).start()).isEqualTo(before);
    }

    @Test
    void anotherToolsSlotIsNotTakenOverAgainByAReplicaWithoutTheJournal() {
        String slot = "old_" + fixture.pipelineId;
        fixture.sql(
                "CREATE PUBLICATION old FOR TABLE t",
                "SELECT pg_create_logical_replication_slot('" + slot + "', 'pgoutput')");
        Credentials names =
                fixture.credentials(PostgresServer.USER, Map.of("slotName", slot, "publicationName", "old"));
        try (ChangeLog first = fixture.source(names).openLog(null, QUIETLY)) {
            assertThat(first.inherited()).contains(first.start());
            fixture.memory.delivered = first.start();
        }

        assertThat(fixture.source(names).openLog(null, QUIETLY).inherited()).isEmpty();
    }

    @Test
    void aPublicationDroppedUnderARunningLogMeansANewSlot() {
        ChangeLog log = fixture.follow("t");
        fixture.sql("DROP PUBLICATION " + fixture.slot, "DELETE FROM t WHERE id = 1");
        assertThat(PostgresFixture.failureOf(log).code()).isEqualTo(Problem.Code.HISTORY_LOST);

        fixture.source.follow(PostgresFixture.tables("t"));
        ChangeLog next = fixture.open(log.position());

        assertThat(next.start().history()).isEqualTo(2);
        assertWorks(fixture, next);
    }

    @Test
    void aSlotOlderThanItsPublicationIsReplacedInsteadOfFailingForEver() {
        assumeTrue(fixture.database.server().majorVersion() < 18, "Later servers skip such changes themselves");
        fixture.database.rows("SELECT pg_create_logical_replication_slot(?, 'pgoutput')", fixture.slot);
        fixture.sql("DELETE FROM t WHERE id = 1");
        Source heir = fixture.source(fixture.database.credentials(), fixture.memory, Duration.ZERO);
        heir.follow(PostgresFixture.tables("t"));
        assertThat(PostgresFixture.problemOf(() -> PostgresFixture.read(heir.openLog(null, QUIETLY), 1))
                        .code())
                .isEqualTo(Problem.Code.HISTORY_LOST);

        assertWorks(fixture, fixture.open(null));
    }

    @Test
    void theSenderOfADeadPredecessorIsEnded() {
        ChangeLog predecessor = fixture.follow("t");

        ChangeLog successor = fixture.source(fixture.database.credentials()).openLog(predecessor.start(), QUIETLY);

        assertThat(successor.start()).isEqualTo(predecessor.start());
        assertWorks(fixture, successor);
    }

    @Test
    void anotherPipelinesReaderIsLeftAlone() {
        ChangeLog log = fixture.follow("t");
        Map<String, String> same = Map.of("slotName", fixture.slot, "publicationName", fixture.slot);

        try (Source other = new PostgresDescriptor()
                .connector(new StandardEnvironment())
                .create("other", fixture.credentials(PostgresServer.USER, same), new PostgresFixture.Memory())) {
            assertThat(other.logIdentity()).isEqualTo(fixture.source.logIdentity());
            assertThat(PostgresFixture.problemOf(() -> other.openLog(null, QUIETLY))
                            .message())
                    .contains("Another Millrace service reads");
            other.dropLog();
        }

        assertWorks(fixture, log);
    }

    @Test
    void anOpenTransactionThatHoldsUpANewSlotIsNamedAndLeavesNoSlot() throws SQLException {
        fixture.source.follow(PostgresFixture.tables("t"));
        List<Problem> told = new CopyOnWriteArrayList<>();
        try (Connection open = fixture.database.connect()) {
            open.setAutoCommit(false);
            open.createStatement().execute("INSERT INTO t VALUES (99, 'open', 0)");
            String pid = fixture.database.value(
                    "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND backend_xid IS NOT NULL");
            CompletableFuture<ChangeLog> opening = CompletableFuture.supplyAsync(
                    () -> fixture.source.openLog(null, told::add), task -> new Thread(task).start());

            Waits.await().until(() -> !told.isEmpty());
            assertThat(told.get(0).message()).contains("pid " + pid, "seconds");
            fixture.source.close();

            Waits.await().until(opening::isCompletedExceptionally);
            Waits.await().until(() -> fixture.database.slots().isEmpty());
        }
    }

    @Test
    void anInvalidatedSlotOrAnotherServerBeginsANewHistory() {
        try (PostgresServer server = PostgresServer.start("max_slot_wal_keep_size=1MB");
                PostgresFixture own = new PostgresFixture(server)) {
            Position before = readAndStop(own);
            Waits.await().until(() -> {
                own.sql("UPDATE t SET n = n + 1", "SELECT pg_switch_wal()", "CHECKPOINT");
                return own.database
                        .value("SELECT wal_status FROM pg_replication_slots")
                        .equals("lost");
            });

            ChangeLog log = own.open(before);
            assertThat(log.start().history()).isEqualTo(2);
            assertWorks(own, log);

            Source moved = own.source(fixture.database.credentials());
            moved.follow(PostgresFixture.tables("t"));
            assertThat(moved.openLog(log.position(), QUIETLY).start().history()).isEqualTo(3);
            assertThat(moved.logIdentity()).isNotEqualTo(own.source.logIdentity());
            moved.close();
        }
    }

    @Test
    void aFastShutdownDoesNotWaitForUnconfirmedChangesAndTheLogGoesOnAfterIt() {
        try (PostgresServer server = PostgresServer.start();
                PostgresFixture own = new PostgresFixture(server)) {
            ChangeLog log = own.follow("t");
            assertWorks(own, log);

            CompletableFuture<Void> restart =
                    CompletableFuture.runAsync(server::restart, task -> new Thread(task).start());
            assertThat(PostgresFixture.failureOf(log).code()).isEqualTo(Problem.Code.UNREACHABLE);
            restart.join();

            own.sql("DELETE FROM t WHERE id = 1");
            ChangeLog next = own.open(log.position());
            assertThat(next.start()).isEqualTo(log.position());
            assertThat(own.drain(next)).hasSize(1);
        }
    }

    @Test
    void aFailoverKeepsTheHistoryUnlessThePositionIsPastTheSwitchPoint() {
        assumeTrue(fixture.database.server().majorVersion() >= 17, "Earlier slots do not fail over");
        try (PostgresServer primary = PostgresServer.start();
                PostgresServer standby = primary.startStandby();
                PostgresFixture shared = new PostgresFixture(primary);
                PostgresFixture lost = new PostgresFixture(primary)) {
            ChangeLog log = shared.follow("t");
            ChangeLog lostLog = lost.follow("t");
            Waits.await().until(() -> {
                primary.admin().execute("SELECT pg_log_standby_snapshot()");
                // A slot is taken over only once it needs nothing older than the standby has.
                for (ChangeLog reader : List.of(log, lostLog)) {
                    reader.next(PostgresFixture.EVERYTHING, true);
                    reader.next(PostgresFixture.EVERYTHING, false);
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
            PostgresDatabase promoted = standby.database(shared.database.name());
            promoted.execute("CREATE TABLE filler AS SELECT generate_series(1, 10000)");

            ChangeLog next = shared.source(promoted.credentials()).openLog(log.position(), QUIETLY);
            Source diverged = lost.source(standby.database(lost.database.name()).credentials());

            assertThat(next.start()).isEqualTo(log.position());
            assertThat(texts(PostgresFixture.read(next, 1)))
                    .containsExactly("DELETE t from ('1', UNCHANGED, UNCHANGED)");
            assertThat(diverged.openLog(lostLog.position(), QUIETLY).start().history())
                    .isEqualTo(2);
        }
    }

    private static Position readAndStop(PostgresFixture fixture) {
        ChangeLog log = fixture.follow("t");
        fixture.drain(log);
        log.close();
        fixture.awaitSlotReleased();
        return log.position();
    }

    private static void assertWorks(PostgresFixture fixture, ChangeLog log) {
        fixture.sql("INSERT INTO t VALUES (50, 'new', 0)");
        assertThat(texts(fixture.drain(log))).containsExactly("INSERT t ('50', 'new', '0')");
    }
}
