package io.millrace.contract;

import static org.junit.jupiter.api.Assertions.assertAll;

import io.millrace.fixture.MillraceProcess;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.opentest4j.TestAbortedException;

/** A {@link Trial} of each source on one service, so that one restart of the service serves them all. */
record Trials(Map<Sources, Trial> bySource) implements AutoCloseable {

    static Trials onEverySource(MillraceProcess millrace) {
        Map<Sources, Trial> trials = new EnumMap<>(Sources.class);
        for (Sources kind : Sources.values()) {
            try {
                trials.put(kind, Trial.of(kind, millrace));
            } catch (TestAbortedException serverNotInstalled) {
                // The source's other tests are reported as skipped. With CI=true the fixture fails instead.
            }
        }
        return new Trials(trials);
    }

    List<SourceUnderTest> sources() {
        return bySource.values().stream().map(Trial::source).toList();
    }

    /** A failure names its source. */
    void forEach(Consumer<Trial> step) {
        bySource.forEach((kind, trial) -> assertAll(kind.name(), () -> step.accept(trial)));
    }

    @Override
    public void close() {
        assertAll(bySource.values().stream().map(trial -> trial::close));
    }
}
