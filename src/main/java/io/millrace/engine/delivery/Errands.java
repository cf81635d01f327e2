package io.millrace.engine.delivery;

import io.millrace.model.problem.Problem;
import io.millrace.redis.Commands;
import io.millrace.redis.Progress;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Writes that other threads want made in step with delivery. */
final class Errands {
    private static final long PATIENCE_SECONDS = 60;

    private final Runnable wake;
    private final Queue<Errand> waiting = new ConcurrentLinkedQueue<>();

    Errands(Runnable wake) {
        this.wake = wake;
    }

    /** Returns once Redis has the commands. When it throws, {@code work} is not running and never will. */
    void run(String entityId, Function<RouteRun, Commands> work) {
        Errand errand = new Errand(entityId, work, new CompletableFuture<>());
        waiting.add(errand);
        wake.run();
        CompletableFuture.delayedExecutor(PATIENCE_SECONDS, TimeUnit.SECONDS).execute(() -> {
            if (waiting.remove(errand)) {
                errand.done().completeExceptionally(unavailable());
            }
        });
        try {
            errand.done().join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    /** On the delivery thread. Returns whether there were any. */
    boolean serve(Routes routes, Outbox outbox) {
        Errand errand = waiting.poll();
        if (errand == null) {
            return false;
        }
        try {
            outbox.await();
            serve(errand, routes.find(errand.entityId()), outbox);
        } finally {
            errand.done().completeExceptionally(unavailable());
        }
        return true;
    }

    private static void serve(Errand errand, @Nullable RouteRun route, Outbox outbox) {
        Progress progress = route == null ? null : route.progress();
        if (route == null || progress == null) {
            return;
        }
        Commands commands;
        try {
            commands = errand.work().apply(route);
        } catch (RuntimeException failure) {
            // The asker's failure is none of the session's.
            errand.done().completeExceptionally(failure);
            return;
        }
        outbox.send(
                commands,
                Map.of(route.id(), progress),
                new Outbox.Receipt(null, () -> errand.done().complete(true)));
        outbox.await();
    }

    private static RuntimeException unavailable() {
        return new Problem(
                        Problem.Code.TARGET_ERROR,
                        "The target did not take the repair.",
                        "See the entity's status, and verify it again once it is active.")
                .exception();
    }

    private record Errand(String entityId, Function<RouteRun, Commands> work, CompletableFuture<Boolean> done) {}
}
