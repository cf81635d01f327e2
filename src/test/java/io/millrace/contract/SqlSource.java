package io.millrace.contract;

import static java.util.stream.Collectors.joining;

import io.millrace.fixture.MysqlDatabase;
import io.millrace.fixture.MysqlServer;
import io.millrace.fixture.PostgresDatabase;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.SourceDatabase;
import io.millrace.fixture.Waits;
import java.util.stream.IntStream;

record SqlSource(SourceDatabase database, String scope, Runnable logLoss) implements SourceUnderTest {

    static SqlSource postgres() {
        PostgresDatabase database = PostgresServer.shared().createDatabase();
        return new SqlSource(
                database,
                "public",
                // The server takes a moment to notice that the slot's reader has died.
                () -> Waits.await()
                        .ignoreExceptions()
                        .untilAsserted(() -> database.slots()
                                .forEach(slot -> database.rows("SELECT pg_drop_replication_slot(?)", slot))));
    }

    static SqlSource on(MysqlServer.Product product) {
        MysqlDatabase database = MysqlServer.shared(product).createDatabase();
        return new SqlSource(database, database.name(), database.server()::purgeBinlog);
    }

    @Override
    public void create(String table, int rows) {
        database.execute(
                "CREATE TABLE " + table + " (id int PRIMARY KEY, n int NOT NULL)",
                IntStream.rangeClosed(1, rows)
                        .mapToObj(id -> "(" + id + ", 0)")
                        .collect(joining(", ", "INSERT INTO " + table + " VALUES ", "")));
    }

    @Override
    public void insert(String table, int id) {
        database.execute("INSERT INTO " + table + " VALUES (" + id + ", 0)");
    }

    @Override
    public void increment(String table, int id) {
        database.execute("UPDATE " + table + " SET n = n + 1 WHERE id = " + id);
    }

    @Override
    public void delete(String table, int id) {
        database.execute("DELETE FROM " + table + " WHERE id = " + id);
    }

    @Override
    public void changeKey(String table, int id, int newId) {
        database.execute("UPDATE " + table + " SET id = " + newId + " WHERE id = " + id);
    }

    @Override
    public void truncate(String table) {
        database.execute("TRUNCATE TABLE " + table);
    }

    @Override
    public void loseLog() {
        logLoss.run();
    }

    @Override
    public String queryFor(String table) {
        return "SELECT id, n FROM " + table;
    }
}
