package io.millrace.benchmark;

import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;

/** Times a run by what arrives in Redis, so that every side is timed alike. It runs from its construction. */
final class Stopwatch {
    private static final int POLL_MILLIS = 5;

    /** While the end is far, so that looking takes little from what is measured. */
    private static final int LAZY_POLL_MILLIS = 50;

    private static final Duration LONGEST_STALL = Duration.ofMinutes(2);

    private final Bench bench;
    private final Outcome outcome;
    private final Supplier<Duration> writerCpu;
    private final long countAtStart;
    private final long start;
    private final FutureTask<Measurement> watch;

    /** @param writerCpu gives null if it is unknown */
    Stopwatch(Bench bench, Outcome outcome, Supplier<Duration> writerCpu) {
        this.bench = bench;
        this.outcome = outcome;
        this.writerCpu = writerCpu;
        countAtStart = outcome.count();
        start = System.nanoTime();
        // On its own thread, since rows may arrive before the call that starts the writer returns.
        watch = Background.run("stopwatch", this::watch);
    }

    boolean hasStopped() {
        return watch.isDone();
    }

    /** @param writerLog shown if the rows stop coming */
    Measurement awaitLastRow(Supplier<String> writerLog) throws InterruptedException {
        try {
            return watch.get();
        } catch (ExecutionException e) {
            throw new IllegalStateException(e.getCause() + "\n" + writerLog.get(), e);
        }
    }

    private record Reading(double seconds, Duration writerCpu, double redisCpu, double commands) {}

    private Measurement watch() throws InterruptedException {
        Reading first = await(1);
        Reading last = await(bench.load().rows());
        double seconds = last.seconds - first.seconds;
        Measurement measurement = new Measurement()
                .with(Figure.SECONDS, seconds)
                .with(Figure.FROM_START, last.seconds)
                .with(Figure.MICROS_PER_ROW, seconds * 1e6 / bench.load().rows())
                .with(Figure.REDIS_CPU, last.redisCpu - first.redisCpu)
                .with(Figure.COMMANDS_PER_SECOND, (last.commands - first.commands) / seconds);
        return first.writerCpu == null
                ? measurement
                : measurement.with(
                        Figure.WRITER_CPU, last.writerCpu.minus(first.writerCpu).toNanos() / 1e9);
    }

    private Reading await(long rows) throws InterruptedException {
        long previous = -1;
        long lastProgress = 0;
        for (long arrived; (arrived = outcome.count() - countAtStart) < rows; previous = arrived) {
            if (arrived != previous) {
                lastProgress = System.nanoTime();
            } else if (System.nanoTime() - lastProgress > LONGEST_STALL.toNanos()) {
                throw new IllegalStateException("The run stands still after " + arrived + " rows.");
            }
            Thread.sleep(arrived > 0 && arrived < 0.8 * rows ? LAZY_POLL_MILLIS : POLL_MILLIS);
        }
        return new Reading(
                (System.nanoTime() - start) / 1e9,
                writerCpu.get(),
                bench.info("cpu", "used_cpu_(sys|user)"),
                bench.info("stats", "total_commands_processed"));
    }
}
