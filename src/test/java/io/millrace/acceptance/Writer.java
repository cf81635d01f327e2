package io.millrace.acceptance;

import io.millrace.fixture.PostgresDatabase;
import io.millrace.fixture.Waits;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/** An application that writes until it is closed. Closing fails if one of its statements did. */
final class Writer implements AutoCloseable {
    private final AtomicLong done = new AtomicLong();
    private final CompletableFuture<Void> work;
    private volatile boolean stopping;

    Writer(PostgresDatabase database, Function<Random, String> nextTransaction) {
        work = CompletableFuture.runAsync(() -> write(database, nextTransaction), task -> new Thread(task).start());
        awaitMore(1);
    }

    /** Updates, deletes, inserts and moves rows of the sample table with ids up to that. */
    static Writer onSample(PostgresDatabase database, int ids) {
        return new Writer(database, random -> {
            int id = 1 + random.nextInt(ids);
            return switch (random.nextInt(5)) {
                case 0 -> "DELETE FROM t WHERE id = " + id;
                case 1 -> "INSERT INTO t VALUES (" + id + ", 'again', 0) ON CONFLICT DO NOTHING";
                case 2 -> "UPDATE t SET id = (SELECT max(id) + " + ids + " FROM t) WHERE id = " + id;
                default -> "UPDATE t SET n = n + 1 WHERE id = " + id;
            };
        });
    }

    void awaitMore(int transactions) {
        long wanted = done.get() + transactions;
        Waits.await().until(() -> done.get() >= wanted || work.isDone());
    }

    private void write(PostgresDatabase database, Function<Random, String> nextTransaction) {
        Random random = new Random(1);
        try (Connection connection = database.connect();
                Statement statement = connection.createStatement()) {
            while (!stopping) {
                // The pause leaves two cores something for the service.
                statement.execute(nextTransaction.apply(random) + "; SELECT pg_sleep(0.001)");
                done.incrementAndGet();
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void close() {
        stopping = true;
        work.join();
    }
}
