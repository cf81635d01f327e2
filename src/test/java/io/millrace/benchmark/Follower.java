package io.millrace.benchmark;

import io.millrace.fixture.Waits;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;

/** A program that follows a bench's database into its Redis, until it is closed. */
interface Follower extends AutoCloseable {
    Outcome outcome();

    Duration processorTime();

    String logTail();

    void freeze();

    void thaw();

    @Override
    void close();

    /** It stands still while the changes are written, so that they wait at the source and not in a queue or a journal. */
    static Measurement backlog(Bench bench, Follower follower) throws Exception {
        Origin origin = bench.load().origin();
        Measurement measurement;
        try (follower) {
            follower.prime(bench, bench.load());
            follower.freeze();
            origin.write(bench.database(), bench.load());
            origin.settle(bench.database());
            Optional<Duration> senderAtThaw = origin.senderTime(bench.database());
            Stopwatch stopwatch = new Stopwatch(bench, follower.outcome(), follower::processorTime);
            follower.thaw();
            measurement = follower.observe(() -> stopwatch.awaitLastRow(follower::logTail));
            if (senderAtThaw.isPresent()) {
                Duration used =
                        origin.senderTime(bench.database()).orElseThrow().minus(senderAtThaw.get());
                measurement.with(Figure.SENDER_CPU, used.toNanos() / 1e9);
            }
        }
        follower.outcome().check();
        return measurement;
    }

    static Measurement latency(Bench bench, Follower follower) throws Exception {
        Measurement measurement;
        try (follower) {
            follower.prime(bench, bench.load());
            measurement = new Trickle(bench, bench.load())
                    .run(id -> id <= bench.load().rows());
        }
        follower.outcome().check();
        return measurement;
    }

    /** Adds what it knows of itself meanwhile to the measurement. */
    default Measurement observe(Callable<Measurement> run) throws Exception {
        return run.call();
    }

    default void prime(Bench bench, Load load) {
        // A count of commands includes those with which Millrace tried its permissions.
        long before = outcome().count();
        load.origin().prime(bench.database(), load);
        Waits.await().until(() -> outcome().count() >= before + load.tables());
    }
}
