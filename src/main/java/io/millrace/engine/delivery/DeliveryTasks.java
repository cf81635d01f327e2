package io.millrace.engine.delivery;

import io.millrace.model.problem.Problem;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.Progress;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Lets other threads, such as verify's repair, write to Redis on the delivery thread, between two batches. */
final class DeliveryTasks {
    private static final long TIMEOUT_SECONDS = 60;

    private final Runnable wake;
    private final Queue<Task> waiting = new ConcurrentLinkedQueue<>();

    DeliveryTasks(Runnable wake) {
        this.wake = wake;
    }

    /**
     * Runs {@code work} on the delivery thread, and returns once Redis has acknowledged its commands. If this method
     * throws, {@code work} is not running and never will.
     */
    void run(String partId, Function<RunningRoute, CommandBuffer> work) {
        Task task = new Task(partId, work, new CompletableFuture<>());
        waiting.add(task);
        wake.run();
        CompletableFuture.delayedExecutor(TIMEOUT_SECONDS, TimeUnit.SECONDS).execute(() -> {
            if (waiting.remove(task)) {
                task.done().completeExceptionally(unavailable());
            }
        });
        try {
            task.done().join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    /** Runs the next waiting task, and returns whether there was one. Only the delivery thread calls this. */
    boolean serve(RunningRoutes routes, BatchSender sender) {
        Task task = waiting.poll();
        if (task == null) {
            return false;
        }
        try {
            sender.await();
            serve(task, routes.find(task.partId()), sender);
        } finally {
            task.done().completeExceptionally(unavailable());
        }
        return true;
    }

    private static void serve(Task task, @Nullable RunningRoute route, BatchSender sender) {
        Progress progress = route == null ? null : route.progress();
        if (route == null || progress == null) {
            return;
        }
        CommandBuffer commands;
        try {
            commands = task.work().apply(route);
        } catch (RuntimeException failure) {
            // A failure of the caller's work goes back to the caller, and does not end the session.
            task.done().completeExceptionally(failure);
            return;
        }
        sender.send(
                commands,
                Map.of(route.id(), progress),
                new BatchSender.Receipt(null, () -> task.done().complete(true)));
        sender.await();
    }

    private static RuntimeException unavailable() {
        return new Problem(
                        Problem.Code.TARGET_ERROR,
                        "The target did not take the repair.",
                        "See the entity's status, and verify it again once it is active.")
                .exception();
    }

    private record Task(String partId, Function<RunningRoute, CommandBuffer> work, CompletableFuture<Boolean> done) {}
}
