package io.millrace.source.postgres;

import static io.millrace.source.postgres.PostgresFixture.QUIETLY;
import static io.millrace.source.postgres.PostgresFixture.problemOf;
import static io.millrace.source.postgres.PostgresFixture.table;
import static io.millrace.source.postgres.PostgresFixture.tables;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.Waits;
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
    private final PostgresFixture fixture = new PostgresFixture();

    private ChangeLog first;

    @BeforeEach
    void startTheFirst() {
        fixture.sql("CREATE TABLE u (id int PRIMARY KEY); CREATE TABLE w (id int PRIMARY KEY)");
        first = fixture.follow("t", "u");
    }

    @Test
    void aSecondServiceChangesNothingAndSaysWhoHoldsTheSlot() {
        Source second = second(Map.of());

        Problem refusal = problemOf(() -> second.follow(tables("t")));
        problemOf(() -> second.openLog(null, QUIETLY));
        second.dropLog();

        assertThat(refusal.code()).isEqualTo(Problem.Code.CONFLICT);
        assertThat(refusal.message())
                .contains(fixture.database.value(
                        "SELECT format('''%s'', the server process %s', application_name, pid) FROM pg_stat_activity"
                                + " JOIN pg_replication_slots ON active_pid = pid WHERE slot_name = ?",
                        fixture.slot));
        assertUnharmed(first);
    }

    @Test
    void aSecondServiceChangesNothingWhileTheFirstReconnects() {
        first.close();
        fixture.awaitSlotReleased();
        Source second = second(Map.of());

        assertThat(problemOf(() -> second.follow(tables("t"))).message()).contains("belongs to another Millrace");
        problemOf(() -> second.openLog(null, QUIETLY));
        second.dropLog();

        ChangeLog again = fixture.open(first.position());
        assertThat(again.start()).isEqualTo(first.position());
        assertUnharmed(again);
    }

    @Test
    void anAbandonedSlotIsTakenOverAndItsFormerOwnerThenChangesNothing() {
        first.close();
        Source heir =
                fixture.source(fixture.database.credentials(), new PostgresFixture.Memory(), Duration.ofMillis(300));
        Waits.await()
                .ignoreException(ProblemException.class)
                .until(() -> heir.follow(tables("t", "u")).isEmpty());
        ChangeLog log = heir.openLog(null, QUIETLY);

        problemOf(() -> fixture.source.follow(tables("t")));
        problemOf(() -> fixture.open(first.position()));
        assertUnharmed(log);

        log.close();
        fixture.awaitSlotReleased();
        Source restarted = fixture.source(fixture.database.credentials());
        problemOf(() -> restarted.follow(tables("t")));
        restarted.dropLog();
        assertThat(fixture.database.slots()).containsExactly(fixture.slot);
        assertThat(fixture.published()).containsExactly("t", "u");
    }

    @Test
    void aSecondServiceWithOnlyASlotOfItsOwnLeavesThePublicationAlone() {
        Source second = second(Map.of("slotName", "second_" + fixture.pipelineId));

        Map<?, Problem> problems = second.follow(tables("t", "w"));
        second.openLog(null, QUIETLY).close();
        second.dropLog();

        assertThat(problems).hasSize(1);
        assertThat(problems.get(table("w")).remedy()).contains("publicationName of its own");
        assertUnharmed(first);
    }

    @Test
    void deletingAPipelineWithNamesOfItsOwnDropsOnlyThose() {
        Source second = second(Map.of("slotName", "second_" + fixture.pipelineId, "publicationName", "second"));
        second.follow(tables("w"));
        second.openLog(null, QUIETLY).close();

        second.dropLog();

        assertUnharmed(first);
    }

    @Test
    void aServiceThatMovesToAnotherServerStillDropsItsFormerSlot() {
        first.close();
        try (PostgresServer other = PostgresServer.start();
                PostgresFixture there = new PostgresFixture(other);
                Source moved = fixture.source(there.database.credentials())) {
            moved.follow(tables("t"));
            moved.openLog(null, QUIETLY);

            fixture.source.dropLog();
        }

        assertThat(fixture.database.slots()).isEmpty();
        assertThat(fixture.published()).isEmpty();
    }

    private Source second(Map<String, String> options) {
        return fixture.source(fixture.credentials(PostgresServer.USER, options), new PostgresFixture.Memory());
    }

    private void assertUnharmed(ChangeLog log) {
        assertThat(fixture.published()).containsExactly("t", "u");
        assertThat(fixture.database.slots()).containsExactly(fixture.slot);
        fixture.sql("INSERT INTO u VALUES (1)");
        assertThat(PostgresFixture.texts(fixture.drain(log))).containsExactly("INSERT u ('1')");
    }
}
