package io.millrace.source.postgres.log;

import io.millrace.model.change.Position;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Problem;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Works out why a WAL sender is silent, from its activity as another connection sees it. Silence alone does not mean
 * that the connection is dead: before version 16, a sender does not answer keepalives while it replays a table rewrite.
 */
final class SenderWatch {
    /**
     * This yields the sender's wait event, {@code Lock} for any lock, {@code Running}, or NULL if the sender is gone.
     */
    static final String ACTIVITY = """
            (SELECT CASE WHEN wait_event_type = 'Lock' THEN 'Lock' ELSE coalesce(wait_event, 'Running') END
             FROM pg_stat_get_activity(?) WHERE datid IS NOT NULL)""";

    private static final String LOCK = "Lock";
    private static final String STANDBY = "WaitForStandbyConfirmation";
    /** A sender in one of these wait events would answer a keepalive. Their case differs between versions. */
    private static final Set<String> LISTENING = Set.of(
            "walsendermain",
            "walsenderwaitforwal",
            "walsenderwritedata",
            "waitforstandbyconfirmation",
            "clientread",
            "clientwrite");

    /** A healthy sender waits for a standby or a lock only briefly. */
    private static final Duration LONG_WAIT = Duration.ofSeconds(3);

    private static final Duration LONG_SILENCE = Duration.ofSeconds(10);

    private final int pid;
    private final Duration timeout;
    private @Nullable String activity;
    private long activitySinceNanos;
    private long lastWorkingNanos = System.nanoTime();
    private long lastProgressNanos = lastWorkingNanos;
    private long lastMessageNanos = lastWorkingNanos;
    private long messages;
    private Position position = Position.START;

    /** @param timeout how long a sender may be neither heard nor seen at work */
    SenderWatch(int pid, Duration timeout) {
        this.pid = pid;
        this.timeout = timeout;
    }

    int pid() {
        return pid;
    }

    synchronized void recordActivity(@Nullable String seen) {
        long now = System.nanoTime();
        if (seen == null || !seen.equals(activity)) {
            activity = seen;
            activitySinceNanos = now;
        }
        if (isWorking()) {
            lastWorkingNanos = now;
        }
    }

    /** Returns how long the stream may be silent. That is zero, for no limit, while the sender is seen at work. */
    synchronized Duration silenceTimeout() {
        return System.nanoTime() - lastWorkingNanos < timeout.toNanos() ? Duration.ZERO : timeout;
    }

    /**
     * @param reached the reader's position
     * @param received how many messages the reader has had, keepalives included
     * @param notice the server's latest notice; empty if there was none
     */
    synchronized Optional<Problem> stall(Position reached, long received, String notice) {
        long now = System.nanoTime();
        if (!reached.equals(position)) {
            position = reached;
            lastProgressNanos = now;
        }
        if (received != messages) {
            messages = received;
            lastMessageNanos = now;
        }
        boolean waitsLong = Math.min(now - lastProgressNanos, now - activitySinceNanos) >= LONG_WAIT.toNanos();
        if (waitsLong && STANDBY.equals(activity)) {
            return busy(
                    "PostgreSQL holds changes back until the standbys in synchronized_standby_slots have them."
                            + (notice.contains("synchronized_standby_slots") ? " It says: " + notice + "." : ""),
                    Fix.of("Bring that standby back, or take its slot out of the setting."));
        }
        if (waitsLong && LOCK.equals(activity)) {
            return busy(
                    "PostgreSQL's WAL sender waits for a lock on the catalogue.",
                    Fix.run(
                            "End the transaction that holds it. This finds its process:",
                            "SELECT pg_blocking_pids(" + pid + ");"));
        }
        if (now - lastMessageNanos < LONG_SILENCE.toNanos()) {
            return Optional.empty();
        }
        return now - lastWorkingNanos < LONG_WAIT.toNanos()
                ? busy(
                        "PostgreSQL is decoding a large transaction with nothing to send, such as a table rewrite.",
                        Fix.of("Later changes follow once it is through."))
                : Optional.of(new Problem(
                        Problem.Code.UNREACHABLE,
                        "PostgreSQL has stopped answering on the replication connection.",
                        "Check the server and the network. Millrace connects again after " + timeout.toSeconds()
                                + " seconds of silence."));
    }

    private boolean isWorking() {
        return activity != null && !LISTENING.contains(activity.toLowerCase(Locale.ROOT));
    }

    private static Optional<Problem> busy(String message, Fix fix) {
        return Optional.of(new Problem(Problem.Code.SOURCE_BUSY, message, fix));
    }
}
