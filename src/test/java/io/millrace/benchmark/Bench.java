package io.millrace.benchmark;

import io.millrace.fixture.Keyspace;
import io.millrace.fixture.Patience;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Scratch;
import io.millrace.fixture.SqlDatabase;
import java.nio.file.Path;
import java.util.stream.IntStream;

/** What one run starts with: an empty table in a new database, a new Redis, and a folder. */
record Bench(Origin origin, SqlDatabase database, Keyspace redis, Path folder, Options options)
        implements AutoCloseable {
    static final int TRANSACTION_ROWS = 1000;

    Bench(Origin origin, Options options) {
        this(origin, origin.createDatabase(), RedisServer.start().database(0), Scratch.folder("benchmark"), options);
    }

    int rows() {
        return options.rows();
    }

    /** Vacuumed, so that the reader does not pay for hint bits. */
    void fillTable() {
        database.execute(origin.insert(1, rows()), "VACUUM FREEZE ANALYZE orders", "CHECKPOINT");
    }

    /** Sends order 0 through a running reader, which then has a position to resume from. */
    void prime(Outcome outcome) {
        database.execute(origin.insert(0, 0));
        Patience.await().until(() -> outcome.count(redis) > 0);
    }

    void writeBacklog() {
        database.execute(IntStream.iterate(1, first -> first <= rows(), first -> first + TRANSACTION_ROWS)
                .mapToObj(first -> origin.insert(first, Math.min(rows(), first + TRANSACTION_ROWS - 1)))
                .toArray(String[]::new));
        origin.settle(database);
    }

    @Override
    public void close() {
        redis.server().close();
        database.close();
        Scratch.delete(folder);
    }
}
