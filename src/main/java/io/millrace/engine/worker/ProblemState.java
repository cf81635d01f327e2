package io.millrace.engine.worker;

import io.millrace.model.problem.OngoingProblem;
import io.millrace.model.problem.Problem;
import io.millrace.model.status.Notifier;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Holds the current problem of one subject, such as a source, a target or an entity. It sends one notification when a
 * problem begins and one when it ends, however often the work is retried.
 */
public final class ProblemState {
    private final Notifier notifier;
    private final Notifier.Subject subject;
    private final Notifier.Level level;
    private final String label;
    private final AtomicLong raised = new AtomicLong();
    private volatile @Nullable OngoingProblem current;
    private long lastRaisedMillis;

    /** @param label the subject's name, with which each notification starts */
    public ProblemState(Notifier notifier, Notifier.Subject subject, Notifier.Level level, String label) {
        this.notifier = notifier;
        this.subject = subject;
        this.level = level;
        this.label = label;
    }

    public synchronized void raise(Problem problem) {
        lastRaisedMillis = System.currentTimeMillis();
        OngoingProblem known = current;
        if (known != null && known.problem().code() == problem.code()) {
            current = new OngoingProblem(problem, known.sinceMillis());
            return;
        }
        raised.incrementAndGet();
        notifier.send(level, subject, label + ": " + problem);
        current = new OngoingProblem(problem, System.currentTimeMillis());
    }

    public void clear() {
        if (current != null) {
            announceRecovery();
        }
    }

    private synchronized void announceRecovery() {
        OngoingProblem known = current;
        if (known != null) {
            sendNotification(
                    Notifier.Level.INFO, "Recovered from: " + known.problem().message());
            current = null;
        }
    }

    public void set(@Nullable Problem problem) {
        if (problem == null) {
            clear();
        } else {
            raise(problem);
        }
    }

    /** Clears the problem without a notification, for work that was stopped and not repaired. */
    public void dismiss() {
        current = null;
    }

    /** Sends a notification about the same subject, without changing its problem. */
    public void sendNotification(Notifier.Level messageLevel, String message) {
        notifier.send(messageLevel, subject, label + ": " + message);
    }

    public @Nullable OngoingProblem current() {
        return current;
    }

    /**
     * Returns whether a problem with this code was raised again at least that long after it began. The problem's age
     * alone would say less, because a recovery can take long to be noticed.
     */
    public synchronized boolean hasRecurred(Problem.Code code, Duration after) {
        OngoingProblem known = current;
        return known != null
                && known.problem().code() == code
                && lastRaisedMillis - known.sinceMillis() >= after.toMillis();
    }

    public long timesRaised() {
        return raised.get();
    }
}
