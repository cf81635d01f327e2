package io.millrace.sync.verify;

import io.millrace.change.Problem;
import io.millrace.change.RowData;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a verification has found so far. Each target of an entity counts on its own.
 *
 * @param inFlight rows that differed but changed during the verification, so that nothing can be said of them
 * @param notes what was not compared, and why
 * @param failure why it is {@code FAILED}
 */
public record Report(
        String id,
        State state,
        long checked,
        Found missing,
        Found stale,
        Found extra,
        long repaired,
        long inFlight,
        List<String> notes,
        @Nullable Problem failure) {

    /** With the counts so far. */
    public Report failed(Problem why) {
        return new Report(id, State.FAILED, checked, missing, stale, extra, repaired, inFlight, notes, why);
    }

    public enum State {
        RUNNING,
        DONE,
        FAILED
    }

    /** @param samples the first few keys */
    public record Found(long count, List<String> samples) {
        static final Found NONE = new Found(0, List.of());

        private static final int SAMPLES = 20;

        Found and(String key) {
            return new Found(
                    count + 1,
                    samples.size() < SAMPLES
                            ? Stream.concat(samples.stream(), Stream.of(RowData.mark(key)))
                                    .toList()
                            : samples);
        }
    }
}
