package io.millrace.benchmark;

import io.millrace.fixture.SqlDatabase;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.DoubleStream;

/**
 * Updates another order each millisecond, and times each update from just before its statement is sent until its hash
 * shows it. An update gives the order a negative quantity, which {@link #undo} takes back.
 */
final class HotRows {
    private static final long NANOS_APART = 1_000_000;
    private static final long POLL_NANOS = 500_000;

    /** A prime step spreads the updates over the table, and meets no order twice. */
    private static final long STEP = 1_000_003;

    private final Bench bench;
    private final SqlDatabase database;
    private int updates;

    private record Update(int id, int quantity, long sentNanos) {}

    HotRows(Bench bench, SqlDatabase database) {
        this.bench = bench;
        this.database = database;
    }

    /** Returns the 99th percentile of the updates that were sent during the work, in milliseconds. */
    double p99During(Runnable work) throws Exception {
        Queue<Update> sent = new ConcurrentLinkedQueue<>();
        AtomicBoolean ended = new AtomicBoolean();
        FutureTask<Boolean> writer = Background.run("updates", () -> write(sent, ended));
        FutureTask<double[]> reader = Background.run("reader", () -> read(sent, writer));
        try {
            work.run();
        } finally {
            ended.set(true);
        }
        writer.get();
        double[] millis = reader.get();
        return millis[millis.length * 99 / 100];
    }

    void undo() {
        database.execute("UPDATE " + bench.load().name() + " SET quantity = id % 20 + 1 WHERE quantity < 0");
    }

    private boolean write(Queue<Update> sent, AtomicBoolean ended) throws SQLException {
        try (Connection connection = database.connect();
                PreparedStatement update = connection.prepareStatement(
                        "UPDATE " + bench.load().name() + " SET quantity = ? WHERE id = ?")) {
            for (long due = System.nanoTime(); !ended.get(); due += NANOS_APART) {
                int id = (int) (1 + ++updates * STEP % bench.load().rows());
                update.setInt(1, -updates);
                update.setInt(2, id);
                LockSupport.parkNanos(due - System.nanoTime());
                sent.add(new Update(id, -updates, System.nanoTime()));
                update.execute();
            }
        }
        return true;
    }

    /** Asks for all updates that are still due in one round trip, since a busy Redis answers only between batches. */
    private double[] read(Queue<Update> sent, FutureTask<Boolean> writer) throws IOException {
        DoubleStream.Builder millis = DoubleStream.builder();
        try (Wire wire = new Wire(bench.keyspace().server())) {
            while (!writer.isDone() || !sent.isEmpty()) {
                List<Update> due = sent.stream().limit(100).toList();
                for (Update update : due) {
                    wire.send("HGETALL", bench.load().key(update.id()));
                }
                for (Update update : due) {
                    if (wire.texts().contains("" + update.quantity())) {
                        millis.add((System.nanoTime() - update.sentNanos()) / 1e6);
                        sent.remove(update);
                    }
                }
                LockSupport.parkNanos(POLL_NANOS);
            }
        }
        return millis.build().sorted().toArray();
    }
}
