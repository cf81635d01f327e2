package io.millrace.engine.worker;

import io.millrace.model.problem.OngoingProblem;
import io.millrace.model.problem.Problem;
import io.millrace.model.status.Notifier;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** One thing that can be wrong. Users hear once that it is, and once that it no longer is, however often it is retried. */
public final class ProblemState {
    private final Notifier notifier;
    private final Notifier.Subject subject;
    private final Notifier.Level level;
    private final String label;
    private final AtomicLong raised = new AtomicLong();
    private volatile @Nullable OngoingProblem current;
    private long lastRaisedMillis;

    /** @param label what it is about, as the start of a message */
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

    /** Clears it without a word, for what was stopped rather than mended. */
    public void dismiss() {
        current = null;
    }

    /** A notification on the same subject. */
    public void sendNotification(Notifier.Level messageLevel, String message) {
        notifier.send(messageLevel, subject, label + ": " + message);
    }

    public @Nullable OngoingProblem current() {
        return current;
    }

    /** Whether that problem has come back so long after it began. A recovery can take long to be seen, so age says less. */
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
