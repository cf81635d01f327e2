package io.millrace.service.orchestration;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A schedule with its id, its next time and its last run.
 *
 * @param schedule with its group and entities as ids
 * @param nextAt means nothing while it is paused
 */
public record StoredSchedule(
        String id,
        Schedule schedule,
        Instant nextAt,
        @Nullable Run lastRun) {

    boolean isDue(Instant now) {
        return !schedule.paused() && !nextAt.isAfter(now);
    }

    boolean isRunning() {
        return lastRun != null && lastRun.outcome() == Outcome.RUNNING;
    }

    /**
     * One firing of a schedule.
     *
     * @param dueAt the scheduled time that the run stands for
     * @param verificationId empty unless the run started a verification
     */
    public record Run(Instant dueAt, Instant at, Outcome outcome, String message, String verificationId) {

        Run then(Outcome next, String nextMessage) {
            return new Run(dueAt, at, next, nextMessage, verificationId);
        }
    }

    public enum Outcome {
        /** The verification has not ended. */
        RUNNING,
        /** The command was stored, or the verification judged everything and left no difference. */
        DONE,
        /** The verification found differences, and they are still there. */
        DIFFERS,
        /** The verification left no difference, but could not judge everything. */
        INCOMPLETE,
        SKIPPED,
        /** No replica was up at the time, nor soon after it. */
        MISSED,
        FAILED
    }
}
