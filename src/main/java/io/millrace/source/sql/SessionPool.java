package io.millrace.source.sql;

import io.millrace.model.problem.ProblemException;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Keeps a few idle sessions for a source's short queries, and is safe for several threads. Unlike a general JDBC pool,
 * it has no thread of its own, never makes a caller wait, and spends no round trip on validating a session: if an idle
 * one turns out to be dead, the work is repeated on a new one.
 */
public final class SessionPool<S extends SqlSession> {
    /** A copy takes several sessions for one chunk after the other, so spare ones are kept for this long. */
    private static final Executor SOON = CompletableFuture.delayedExecutor(2, TimeUnit.SECONDS);

    private final int maxIdle;
    private final Deque<S> idle = new LinkedBlockingDeque<>();
    private final AtomicBoolean trimIsDue = new AtomicBoolean();
    private final Supplier<S> connect;
    private final Predicate<ProblemException> mayBeStale;

    /** @param mayBeStale whether a failure may only mean that a restart or an idle timeout has ended the session */
    public SessionPool(int maxIdle, Supplier<S> connect, Predicate<ProblemException> mayBeStale) {
        this.maxIdle = maxIdle;
        this.connect = connect;
        this.mayBeStale = mayBeStale;
    }

    /** Runs work that is safe to run twice. */
    public <T> T use(Function<S, T> work) {
        return borrow(session -> runAndRelease(session, work));
    }

    /**
     * Passes a session to {@code borrower}, which may be called twice and must pass it on to {@link #runAndRelease}.
     */
    public <T> T borrow(Function<S, T> borrower) {
        S reused = idle.poll();
        if (reused != null) {
            try {
                return reused.closeOnFailure(() -> borrower.apply(reused));
            } catch (ProblemException failure) {
                if (!mayBeStale.test(failure)) {
                    throw failure;
                }
            }
        }
        S fresh = connect.get();
        return fresh.closeOnFailure(() -> borrower.apply(fresh));
    }

    /** Runs the work once. The session then goes back to the pool, unless the work has failed. */
    public <T> T runAndRelease(S session, Function<S, T> work) {
        T result = session.closeOnFailure(() -> work.apply(session));
        if (session.isClosed()) {
            session.quit();
        } else {
            idle.push(session);
        }
        if (idle.size() > maxIdle && !trimIsDue.getAndSet(true)) {
            SOON.execute(() -> {
                trimIsDue.set(false);
                trimTo(maxIdle);
            });
        }
        return result;
    }

    public void closeIdle() {
        trimTo(0);
    }

    private void trimTo(int sessions) {
        while (idle.size() > sessions) {
            Optional.ofNullable(idle.pollLast()).ifPresent(S::quit);
        }
    }
}
