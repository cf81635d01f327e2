package io.millrace.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Short by default. docs/development.md has the properties that make it long. */
class ChaosIT {
    static Stream<Long> seeds() {
        return Stream.of(System.getProperty("chaos.seeds", "3").split(",")).map(Long::valueOf);
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void redisKeepsInStepWhateverFails(long seed) {
        String topology =
                System.getProperty("chaos.topology", Topology.NAMES.get(Math.floorMod(seed, Topology.NAMES.size())));
        try (ChaosRun run = new ChaosRun(new AuditedPostgres(), Topology.start(topology), seed)) {
            Report report = run.run(run.draw(Integer.getInteger("chaos.faults", 28), seed));

            System.out.println("Seed " + seed + ", " + topology + "\n" + report);
            assertThat(report.flaws())
                    .withFailMessage(() -> report + "\n" + run.evidence())
                    .isEmpty();
        }
    }
}
