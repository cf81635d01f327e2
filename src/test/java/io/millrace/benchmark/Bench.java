package io.millrace.benchmark;

import io.millrace.fixture.Database;
import io.millrace.fixture.Keyspace;
import io.millrace.fixture.Patience;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Scratch;
import java.nio.file.Path;
import java.util.stream.IntStream;

/** What one run starts with: an empty table in a new database, a new Redis, and a folder. */
record Bench(Database database, Keyspace redis, Path folder, Options options) implements AutoCloseable {
    static final int TRANSACTION_ROWS = 1000;

    Bench(PostgresServer postgres, Options options) {
        this(postgres.createDatabase(), RedisServer.start().database(0), Scratch.folder("benchmark"), options);
        database.execute(Orders.CREATE);
    }

    int rows() {
        return options.rows();
    }

    /** Vacuumed, so that the reader does not pay for hint bits. */
    void fillTable() {
        database.execute(Orders.insert(1, rows()), "VACUUM FREEZE ANALYZE orders", "CHECKPOINT");
    }

    /** Sends order 0 through a running reader, which then has a position to resume from. */
    void prime(Outcome outcome) {
        database.execute(Orders.insert(0, 0));
        Patience.await().until(() -> outcome.count(redis) > 0);
    }

    void writeBacklog() {
        database.execute(IntStream.iterate(1, first -> first <= rows(), first -> first + TRANSACTION_ROWS)
                .mapToObj(first -> Orders.insert(first, Math.min(rows(), first + TRANSACTION_ROWS - 1)))
                .toArray(String[]::new));
        database.execute("CHECKPOINT");
    }

    @Override
    public void close() {
        redis.server().close();
        database.close();
        Scratch.delete(folder);
    }
}
