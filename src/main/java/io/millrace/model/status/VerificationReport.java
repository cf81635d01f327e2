package io.millrace.model.status;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.RowData;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a verification has found so far. Each target of an entity counts on its own.
 *
 * @param inFlight rows that differed but changed during the verification, so that nothing can be said of them
 * @param unjudged the rest of what it could not judge
 * @param notes what was not judged or not repaired, and why
 * @param failure why it is {@code FAILED}
 */
public record VerificationReport(
        String id,
        State state,
        long checked,
        Found missing,
        Found stale,
        Found extra,
        long repaired,
        long inFlight,
        Unjudged unjudged,
        List<String> notes,
        @Nullable Problem failure) {

    public VerificationReport {
        // An earlier release stored no such counts, and had a note for each entity that it passed over.
        unjudged = Objects.requireNonNullElse(unjudged, new Unjudged(0, 0, 0, notes.size()));
    }

    /** Returns the report of a verification that has not begun. */
    public static VerificationReport empty(String id) {
        return new VerificationReport(
                id, State.RUNNING, 0, Found.NONE, Found.NONE, Found.NONE, 0, 0, Unjudged.NONE, List.of(), null);
    }

    /** With the counts so far. */
    public VerificationReport failed(Problem why) {
        return new VerificationReport(
                id, State.FAILED, checked, missing, stale, extra, repaired, inFlight, unjudged, notes, why);
    }

    @JsonProperty(access = JsonProperty.Access.READ_ONLY)
    public Verdict verdict() {
        if (state != State.DONE) {
            return state == State.RUNNING ? Verdict.RUNNING : Verdict.FAILED;
        }
        if (differences() > repaired) {
            return Verdict.DIFFERS;
        }
        if (inFlight > 0 || !unjudged.equals(Unjudged.NONE)) {
            return Verdict.INCOMPLETE;
        }
        return differences() > 0 ? Verdict.REPAIRED : Verdict.CLEAN;
    }

    public long differences() {
        return missing.count() + stale.count() + extra.count();
    }

    /** The counts as a sentence or two. It quotes no key, so any role may read it. */
    public String summary() {
        String found = String.format(
                Locale.ROOT,
                "%,d checked: %,d missing, %,d stale, %,d extra, %,d repaired.",
                checked,
                missing.count(),
                stale.count(),
                extra.count(),
                repaired);
        List<String> open = Stream.of(
                        phrase(inFlight, "in flight"),
                        phrase(unjudged.behind(), "behind the source"),
                        phrase(unjudged.absent(), "absent where keys may expire or be evicted"),
                        phrase(unjudged.spared(), "without a row but left alone"),
                        phrase(unjudged.skipped(), unjudged.skipped() == 1 ? "entity" : "entities"))
                .flatMap(phrases -> phrases)
                .toList();
        return open.isEmpty() ? found : found + " Not judged: " + String.join(", ", open) + ".";
    }

    private static Stream<String> phrase(long count, String what) {
        return count == 0 ? Stream.empty() : Stream.of(String.format(Locale.ROOT, "%,d %s", count, what));
    }

    public enum State {
        RUNNING,
        DONE,
        FAILED
    }

    /** What the report comes to. The first that applies is given. */
    public enum Verdict {
        RUNNING,
        FAILED,
        /** Differences were found, and some are still there. */
        DIFFERS,
        /** Something was not judged, so Redis is not known to be right. */
        INCOMPLETE,
        REPAIRED,
        CLEAN
    }

    /**
     * @param behind rows that differ where the entity was held, failing or catching up, and has changes still to get
     * @param absent keys that Redis lacks, where they may have expired or been evicted
     * @param spared keys without a row that Millrace would not remove
     * @param skipped entities that were not compared, or not in full
     */
    public record Unjudged(long behind, long absent, long spared, long skipped) {
        public static final Unjudged NONE = new Unjudged(0, 0, 0, 0);

        public Unjudged plus(Unjudged more) {
            return new Unjudged(
                    behind + more.behind, absent + more.absent, spared + more.spared, skipped + more.skipped);
        }
    }

    /** @param samples the first few keys */
    public record Found(long count, List<String> samples) {
        public static final Found NONE = new Found(0, List.of());

        private static final int SAMPLES = 20;

        public Found and(String key) {
            return new Found(
                    count + 1,
                    samples.size() < SAMPLES
                            ? Stream.concat(samples.stream(), Stream.of(RowData.mark(key)))
                                    .toList()
                            : samples);
        }
    }
}
