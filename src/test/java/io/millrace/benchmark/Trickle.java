package io.millrace.benchmark;

import io.lettuce.core.Range;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * Commits one order each millisecond, and times each from just before its statement is sent until a blocked
 * {@code XREAD} has returned it. Entries are matched to orders by their number, which the check confirms afterwards.
 */
final class Trickle {
    private static final long NANOS_APART = 1_000_000;

    private final Bench bench;
    private final Load load;
    private final List<Long> sent = new ArrayList<>();
    private volatile int total = Integer.MAX_VALUE;

    Trickle(Bench bench, Load load) {
        this.bench = bench;
        this.load = load;
    }

    int rows() {
        return total;
    }

    /** @param wanted asked before each order, with its id */
    Measurement run(IntPredicate wanted) throws Exception {
        String stream = Load.stream(load.name());
        String primer = bench.keyspace()
                .commands()
                .xrange(stream, Range.unbounded())
                .get(0)
                .getId();
        String sql = "INSERT INTO " + load.name() + " SELECT " + load.orders().expressions()
                + " FROM (SELECT ?::int) AS one(id)";
        try (Wire wire = new Wire(bench.keyspace().server());
                Connection connection = bench.database().connect();
                PreparedStatement insert = connection.prepareStatement(sql)) {
            FutureTask<List<Long>> reader = Background.run("reader", () -> read(wire, stream, primer));
            long start = System.nanoTime();
            for (int id = 1; total == Integer.MAX_VALUE; id++) {
                // Known before the last order leaves, or the reader would wait for another.
                total = wanted.test(id + 1) ? total : id;
                insert.setInt(1, id);
                LockSupport.parkNanos(start + id * NANOS_APART - System.nanoTime());
                sent.add(System.nanoTime());
                insert.execute();
            }
            return percentiles(reader.get());
        }
    }

    private List<Long> read(Wire wire, String stream, String after) throws IOException {
        List<Long> seen = new ArrayList<>();
        for (String last = after; seen.size() < total; ) {
            wire.send("XREAD", "BLOCK", "0", "STREAMS", stream, last);
            wire.size();
            wire.size();
            wire.text();
            for (int left = wire.size(); left > 0; left--) {
                wire.size();
                last = wire.text();
                wire.texts();
                seen.add(System.nanoTime());
            }
        }
        return seen;
    }

    private Measurement percentiles(List<Long> seen) {
        double[] millis = IntStream.range(0, total)
                .mapToDouble(i -> (seen.get(i) - sent.get(i)) / 1e6)
                .sorted()
                .toArray();
        return new Measurement()
                .with(Figure.P50, millis[total / 2])
                .with(Figure.P99, millis[total * 99 / 100])
                .with(Figure.SLOWEST, millis[total - 1])
                .with(Figure.TRANSACTIONS_PER_SECOND, (total - 1) * 1e9 / (sent.get(total - 1) - sent.get(0)));
    }
}
