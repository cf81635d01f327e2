package io.millrace.contract;

import static org.junit.jupiter.api.Assertions.assertAll;

import io.millrace.fixture.MillraceProcess;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.opentest4j.TestAbortedException;

/** A {@link SourceScenario} of each source on one service, so that one restart of the service serves them all. */
record AllSourceScenarios(Map<Sources, SourceScenario> bySource) implements AutoCloseable {

    static AllSourceScenarios onEverySource(MillraceProcess millrace) {
        Map<Sources, SourceScenario> trials = new EnumMap<>(Sources.class);
        for (Sources kind : Sources.values()) {
            try {
                trials.put(kind, SourceScenario.of(kind, millrace));
            } catch (TestAbortedException serverNotInstalled) {
                // The source's other tests are reported as skipped. With CI=true the fixture fails instead.
            }
        }
        return new AllSourceScenarios(trials);
    }

    List<SourceUnderTest> sources() {
        return bySource.values().stream().map(SourceScenario::source).toList();
    }

    /** A failure names its source. */
    void forEach(Consumer<SourceScenario> step) {
        bySource.forEach((kind, trial) -> assertAll(kind.name(), () -> step.accept(trial)));
    }

    @Override
    public void close() {
        assertAll(bySource.values().stream().map(trial -> trial::close));
    }
}
