package io.millrace.benchmark;

import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;

/** Times a run by what arrives in Redis, so that every way is timed alike. It runs from its construction. */
final class Stopwatch {
    private static final int POLL_MILLIS = 10;
    private static final Duration LONGEST_STALL = Duration.ofMinutes(2);

    private final Bench bench;
    private final Outcome outcome;
    private final Supplier<Duration> writerCpu;
    private final long countAtStart;
    private final long start;
    private final FutureTask<Measurement> watch = new FutureTask<>(this::watch);

    /** @param writerCpu gives null if it is unknown */
    Stopwatch(Bench bench, Outcome outcome, Supplier<Duration> writerCpu) {
        this.bench = bench;
        this.outcome = outcome;
        this.writerCpu = writerCpu;
        countAtStart = outcome.count(bench.redis());
        start = System.nanoTime();
        // On its own thread, since rows may arrive before the call that starts the writer returns.
        Thread thread = new Thread(watch, "stopwatch");
        thread.setDaemon(true);
        thread.start();
    }

    /** @param writerLog shown if the rows stop coming */
    Measurement awaitLastRow(Supplier<String> writerLog) throws InterruptedException {
        try {
            return watch.get();
        } catch (ExecutionException e) {
            throw new IllegalStateException(e.getCause() + "\n" + writerLog.get(), e);
        }
    }

    private record Reading(double seconds, double writerCpu, double redisCpu, double commands) {}

    private Measurement watch() throws InterruptedException {
        Reading first = await(1);
        Reading last = await(bench.rows());
        return new Measurement(
                last.seconds - first.seconds,
                last.seconds,
                last.writerCpu - first.writerCpu,
                last.redisCpu - first.redisCpu,
                (last.commands - first.commands) / (last.seconds - first.seconds));
    }

    private Reading await(long rows) throws InterruptedException {
        long previous = -1;
        long lastProgress = 0;
        for (long arrived; (arrived = outcome.count(bench.redis()) - countAtStart) < rows; previous = arrived) {
            if (arrived != previous) {
                lastProgress = System.nanoTime();
            } else if (System.nanoTime() - lastProgress > LONGEST_STALL.toNanos()) {
                throw new IllegalStateException("The run stands still after " + arrived + " rows.");
            }
            Thread.sleep(POLL_MILLIS);
        }
        double seconds = (System.nanoTime() - start) / 1e9;
        Duration writer = writerCpu.get();
        return new Reading(
                seconds,
                writer == null ? Double.NaN : writer.toNanos() / 1e9,
                sum("cpu", "used_cpu_(sys|user)"),
                sum("stats", "total_commands_processed"));
    }

    private double sum(String section, String fields) {
        return bench.redis()
                .commands()
                .info(section)
                .lines()
                .filter(line -> line.matches(fields + ":.*"))
                .mapToDouble(line -> Double.parseDouble(line.substring(line.indexOf(':') + 1)))
                .sum();
    }
}
