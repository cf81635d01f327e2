package io.millrace.acceptance;

import static java.util.stream.Collectors.joining;

import io.millrace.fixture.MongoServer;
import io.millrace.fixture.MongoTestDatabase;
import io.millrace.fixture.MysqlServer;
import io.millrace.fixture.PostgresDatabase;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.SourceDatabase;
import io.millrace.fixture.SqlDatabase;
import io.millrace.fixture.Unchecked;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** A table or collection {@code t} on any source, whose rows have the ids from 1 on and a counter {@code n}. */
final class CountedRows {
    private final SourceDatabase database;
    private final int rows;
    private final AtomicLong raised = new AtomicLong();

    private CountedRows(SourceDatabase database, int rows) {
        this.database = database;
        this.rows = rows;
    }

    static CountedRows create(String source, int rows) {
        if (source.equals("mongodb")) {
            MongoTestDatabase database = MongoServer.shared().createDatabase();
            database.createWithPostImages("t");
            database.insert(
                    "t",
                    IntStream.rangeClosed(1, rows)
                            .mapToObj("{_id: %d, n: 0}"::formatted)
                            .toArray(String[]::new));
            return new CountedRows(database, rows);
        }
        SourceDatabase database = source.equals("postgresql")
                ? PostgresServer.shared().createDatabase()
                : MysqlServer.shared(MysqlServer.Product.valueOf(source.toUpperCase(Locale.ROOT)))
                        .createDatabase();
        database.execute(
                "CREATE TABLE t (id int PRIMARY KEY, n int)",
                IntStream.rangeClosed(1, rows)
                        .mapToObj("(%d, 0)"::formatted)
                        .collect(joining(", ", "INSERT INTO t VALUES ", "")));
        return new CountedRows(database, rows);
    }

    SourceDatabase database() {
        return database;
    }

    String entity() {
        return schema() + ".t";
    }

    String keyPrefix() {
        return schema() + "::t::";
    }

    String keyField() {
        return database instanceof MongoTestDatabase ? "_id" : "id";
    }

    /** Returns the sum of all counters. */
    long raised() {
        return raised.get();
    }

    /** Raises each counter twice in a row. PostgreSQL commits asynchronously, so queries are ahead of its log. */
    void raiseUntil(BooleanSupplier stop) {
        Random random = new Random(1);
        if (database instanceof MongoTestDatabase mongo) {
            raiseUntil(stop, random, id -> mongo.update("t", "" + id, "{$inc: {n: 1}}"));
            return;
        }
        try (Connection connection = ((SqlDatabase) database).connect();
                Statement statement = connection.createStatement()) {
            if (database instanceof PostgresDatabase) {
                statement.execute("SET synchronous_commit = off");
            }
            raiseUntil(
                    stop,
                    random,
                    id -> Unchecked.get(() -> statement.execute("UPDATE t SET n = n + 1 WHERE id = " + id)));
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    private void raiseUntil(BooleanSupplier stop, Random random, IntConsumer raise) {
        while (!stop.getAsBoolean()) {
            int id = 1 + random.nextInt(rows);
            raise.accept(id);
            raise.accept(id);
            raised.addAndGet(2);
            // The pause leaves most rows unchanged during one copy, so that the copy does write them.
            LockSupport.parkNanos(Duration.ofMillis(5).toNanos());
        }
    }

    private String schema() {
        return database instanceof PostgresDatabase ? "public" : database.name();
    }
}
