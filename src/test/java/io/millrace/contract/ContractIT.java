package io.millrace.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.acceptance.Notifications;
import io.millrace.acceptance.Verify;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.Scenario;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What every source promises. */
class ContractIT {
    private final MillraceProcess millrace = MillraceProcess.shared();

    @ParameterizedTest
    @EnumSource
    void aTableIsAddedHeldAndCopiedAgainUnderLiveWritesWhileAnotherStreams(Sources kind) {
        try (SourceScenario trial = SourceScenario.of(kind, millrace)) {
            Scenario scenario = trial.scenario();
            trial.source().create("a", 1000);
            trial.source().create("b", 1000);
            try (Increments writes = new Increments(List.of(trial.source()), "a", "b")) {
                trial.replicate("a");
                trial.replicate("b");
                trial.awaitFlow("b");

                scenario.pipeline().stop(trial.entity("b"));
                scenario.awaitState("HOLD", trial.entity("b"));
                int held = trial.entries("b").size();
                trial.awaitFlow("a");
                assertThat(trial.entries("b")).hasSize(held);
                scenario.pipeline().start(trial.entity("b"));
                trial.awaitFlow("b");

                scenario.pipeline().command("sync/redo", trial.entity("b"));
                scenario.await(() -> assertThat(trial.operations("b")).contains("truncate"));
                scenario.awaitState("ACTIVE");
                writes.awaitMore();
            }
            trial.assertExactlyOnce("a", 0);
            trial.assertExactlyOnce("b", 1);
        }
    }

    @Test
    @Tag("smoke")
    void aStreamGetsEachChangeOnceAcrossAKill() {
        try (AllSourceScenarios trials = AllSourceScenarios.onEverySource(millrace)) {
            trials.forEach(trial -> {
                trial.source().create("t", Increments.ROWS);
                trial.replicate("t");
            });
            try (Increments writes = new Increments(trials.sources(), "t")) {
                trials.forEach(trial -> trial.awaitFlow("t"));
                millrace.kill();
                writes.awaitMore();
            }
            millrace.restart();

            trials.forEach(trial -> {
                trial.source().increment("t", 1);
                trial.assertExactlyOnce("t", 0);
            });
        }
    }

    @ParameterizedTest
    @EnumSource
    @Tag("smoke")
    void aNewKeyReplacesTheOldOneAndATruncateSweeps(Sources kind) {
        try (SourceScenario trial = SourceScenario.of(kind, millrace)) {
            SourceUnderTest source = trial.source();
            source.create("t", 2);
            trial.replicate("t");
            source.changeKey("t", 1, 7);
            source.delete("t", 2);
            trial.awaitEqual("t");

            source.truncate("t");
            source.insert("t", 3);
            trial.awaitEqual("t");
            assertThat(trial.operations("t"))
                    .startsWith("insert", "insert", "delete", "insert", "delete", "truncate")
                    .endsWith("insert")
                    .hasSizeBetween(7, source.truncatesByDropping() ? 9 : 7);
        }
    }

    @Test
    void aLostLogBringsANotificationAMarkerAndANewCopy() {
        try (AllSourceScenarios trials = AllSourceScenarios.onEverySource(millrace)) {
            trials.forEach(trial -> {
                trial.source().create("t", 2);
                trial.replicate("t");
            });
            millrace.stop();
            trials.forEach(trial -> {
                trial.source().delete("t", 1);
                trial.source().loseLog();
            });
            millrace.restart();

            trials.forEach(trial -> {
                trial.awaitEqual("t");
                assertThat(trial.operations("t")).containsExactly("insert", "insert", "truncate", "insert");
                Notifications.await(trial.scenario(), "WARNING", trial.entity("t"));
            });
        }
    }

    @ParameterizedTest
    @EnumSource
    void verifyFindsDriftUnderLiveWritesAndRepairsIt(Sources kind) {
        try (SourceScenario trial = SourceScenario.of(kind, millrace)) {
            Scenario scenario = trial.scenario();
            trial.source().create("t", 100);
            trial.replicate("t");
            scenario.redis().commands().del(trial.key("t", 51));
            scenario.redis().commands().hset(trial.key("t", 52), "n", "9");
            scenario.redis()
                    .commands()
                    .hset(trial.key("t", 999), scenario.redis().commands().hgetall(trial.key("t", 53)));
            scenario.redis().commands().hset(trial.key("t", 999), "id", "999");
            try (Increments writes = new Increments(List.of(trial.source()), "t")) {
                assertThat(Verify.run(scenario, "?repair=true").counts())
                        .isEqualTo("DONE, 1 missing, 1 stale, 1 extra, 3 repaired");
            }
            trial.awaitEqual("t");
            Verify.assertClean(scenario);
        }
    }
}
