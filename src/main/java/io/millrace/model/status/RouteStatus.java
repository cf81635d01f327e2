package io.millrace.model.status;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.millrace.model.pipeline.DesiredState;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.OngoingProblem;
import java.util.Comparator;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What one entity is doing on one target.
 *
 * @param trouble an error if the state is {@code ERROR}, else a warning
 * @param exactlyOnce null until the target has been reached
 * @param deliveryFix what would raise delivery to exactly once; {@link Fix#NONE} if nothing is missing
 * @param lagMillis the time since Redis was last known to be level with the source
 * @param copiedAtMillis when the latest copy began; null unless it is finished
 */
public record RouteStatus(
        String targetId,
        State state,
        @Nullable OngoingProblem trouble,
        @Nullable Boolean exactlyOnce,
        Fix deliveryFix,
        long lagMillis,
        @Nullable Long copiedAtMillis,
        CopyProgress copy,
        Totals totals) {

    public static final Comparator<RouteStatus> WORST_LAST = Comparator.comparing(RouteStatus::state)
            .thenComparing(route -> route.trouble() != null)
            .thenComparing(RouteStatus::lagMillis);

    public RouteStatus {
        // A status that a replica of an earlier release has published lacks it.
        deliveryFix = Objects.requireNonNullElse(deliveryFix, Fix.NONE);
    }

    /** Replicas of an earlier release read this in place of {@link #deliveryFix}. */
    @JsonProperty
    String advice() {
        return deliveryFix.toString();
    }

    /** Null unless the state is {@code HOLD}. */
    public @Nullable HoldReason holdReason(DesiredState desiredState) {
        if (state != State.HOLD) {
            return null;
        }
        if (desiredState.mode() == DesiredState.Mode.HOLD) {
            return HoldReason.STOPPED;
        }
        // An entity that is only copied does nothing at all when it is started without a snapshot.
        boolean copied = desiredState.isActive() && (desiredState.withCopy() || copiedAtMillis != null);
        return copied ? HoldReason.FINISHED : HoldReason.NOT_STARTED;
    }

    public enum HoldReason {
        NOT_STARTED,
        /** It has made the copy that it was asked for, and does not follow changes. */
        FINISHED,
        STOPPED
    }

    /** From best to worst. */
    public enum State {
        HOLD,
        ACTIVE,
        SNAPSHOT,
        ERROR
    }

    /**
     * Of the copy under way, or of the last one since the owner took the pipeline.
     *
     * @param millis how long it has run
     */
    public record CopyProgress(long rowsCopied, long rowsEstimated, long millis) {}

    /**
     * Since the owner took the pipeline.
     *
     * @param latencyMillis from commit to Redis's answer, for the last change
     * @param lastChangeMillis when that change was delivered; 0 if none was
     */
    public record Totals(
            long copiedRows,
            long changes,
            long bytes,
            long errors,
            long rebuilds,
            long latencyMillis,
            long lastChangeMillis) {}
}
