package io.millrace.source.postgres;

import static io.millrace.source.postgres.Rig.QUIETLY;
import static io.millrace.source.postgres.Rig.problemOf;
import static io.millrace.source.postgres.Rig.table;
import static io.millrace.source.postgres.Rig.tables;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.Patience;
import io.millrace.fixture.PostgresServer;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.source.ChangeLog;
import io.millrace.source.Source;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Two services have a pipeline of the same name, and each has a store of its own. */
@Tag("slow")
class SecondServiceTest {
    @AutoClose
    private final Rig rig = new Rig();

    private ChangeLog first;

    @BeforeEach
    void startTheFirst() {
        rig.sql("CREATE TABLE u (id int PRIMARY KEY); CREATE TABLE w (id int PRIMARY KEY)");
        first = rig.follow("t", "u");
    }

    @Test
    void aSecondServiceChangesNothingAndSaysWhoHoldsTheSlot() {
        Source second = second(Map.of());

        Problem refusal = problemOf(() -> second.follow(tables("t")));
        problemOf(() -> second.openLog(null, QUIETLY));
        second.dropLog();

        assertThat(refusal.code()).isEqualTo(Problem.Code.CONFLICT);
        assertThat(refusal.message())
                .contains(rig.database.value(
                        "SELECT format('''%s'', the server process %s', application_name, pid) FROM pg_stat_activity"
                                + " JOIN pg_replication_slots ON active_pid = pid WHERE slot_name = ?",
                        rig.slot));
        assertUnharmed(first);
    }

    @Test
    void aSecondServiceChangesNothingWhileTheFirstReconnects() {
        first.close();
        rig.awaitSlotReleased();
        Source second = second(Map.of());

        assertThat(problemOf(() -> second.follow(tables("t"))).message()).contains("belongs to another Millrace");
        problemOf(() -> second.openLog(null, QUIETLY));
        second.dropLog();

        ChangeLog again = rig.open(first.position());
        assertThat(again.start()).isEqualTo(first.position());
        assertUnharmed(again);
    }

    @Test
    void anAbandonedSlotIsTakenOverAndItsFormerOwnerThenChangesNothing() {
        first.close();
        Source heir = rig.source(rig.database.credentials(), new Rig.Memory(), Duration.ofMillis(300));
        Patience.await()
                .ignoreException(ProblemException.class)
                .until(() -> heir.follow(tables("t", "u")).isEmpty());
        ChangeLog log = heir.openLog(null, QUIETLY);

        problemOf(() -> rig.source.follow(tables("t")));
        problemOf(() -> rig.open(first.position()));
        assertUnharmed(log);

        log.close();
        rig.awaitSlotReleased();
        Source restarted = rig.source(rig.database.credentials());
        problemOf(() -> restarted.follow(tables("t")));
        restarted.dropLog();
        assertThat(rig.database.slots()).containsExactly(rig.slot);
        assertThat(rig.published()).containsExactly("t", "u");
    }

    @Test
    void aSecondServiceWithOnlyASlotOfItsOwnLeavesThePublicationAlone() {
        Source second = second(Map.of("slotName", "second_" + rig.pipelineId));

        Map<?, Problem> problems = second.follow(tables("t", "w"));
        second.openLog(null, QUIETLY).close();
        second.dropLog();

        assertThat(problems).hasSize(1);
        assertThat(problems.get(table("w")).remedy()).contains("publicationName of its own");
        assertUnharmed(first);
    }

    @Test
    void deletingAPipelineWithNamesOfItsOwnDropsOnlyThose() {
        Source second = second(Map.of("slotName", "second_" + rig.pipelineId, "publicationName", "second"));
        second.follow(tables("w"));
        second.openLog(null, QUIETLY).close();

        second.dropLog();

        assertUnharmed(first);
    }

    @Test
    void aServiceThatMovesToAnotherServerStillDropsItsFormerSlot() {
        first.close();
        try (PostgresServer other = PostgresServer.start();
                Rig there = new Rig(other);
                Source moved = rig.source(there.database.credentials())) {
            moved.follow(tables("t"));
            moved.openLog(null, QUIETLY);

            rig.source.dropLog();
        }

        assertThat(rig.database.slots()).isEmpty();
        assertThat(rig.published()).isEmpty();
    }

    private Source second(Map<String, String> options) {
        return rig.source(rig.credentials(PostgresServer.USER, options), new Rig.Memory());
    }

    private void assertUnharmed(ChangeLog log) {
        assertThat(rig.published()).containsExactly("t", "u");
        assertThat(rig.database.slots()).containsExactly(rig.slot);
        rig.sql("INSERT INTO u VALUES (1)");
        assertThat(Rig.texts(rig.drain(log))).containsExactly("INSERT u ('1')");
    }
}
