package io.millrace.benchmark;

import io.millrace.fixture.MysqlDatabase;
import io.millrace.fixture.MysqlServer;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.SqlDatabase;
import java.nio.file.Path;
import java.util.List;

/** The kind of database that a scenario reads. Its server starts on first use, and ends with the JVM. */
enum Origin {
    POSTGRESQL {
        @Override
        SqlDatabase createDatabase() {
            SqlDatabase database = Postgres.SERVER.createDatabase();
            database.execute(Orders.CREATE.formatted("text", "timestamptz"));
            return database;
        }

        @Override
        String insert(int firstId, int lastId) {
            return """
                    INSERT INTO orders SELECT id, 'customer-' || id || '@example.com', id %% 100000 / 100.0,
                        id %% 20 + 1, to_timestamp(%d + id) FROM generate_series(%d, %d) id""".formatted(Orders.FIRST_SECOND, firstId, lastId);
        }

        @Override
        void settle(SqlDatabase database) {
            database.execute("CHECKPOINT");
        }

        @Override
        boolean hasReader(SqlDatabase database) {
            return database.number("SELECT count(*) FROM pg_stat_replication WHERE state = 'streaming'") > 0;
        }

        @Override
        List<String> debezium(SqlDatabase database, Path folder) {
            return List.of(
                    "connector.class=io.debezium.connector.postgresql.PostgresConnector",
                    "plugin.name=pgoutput",
                    "database.dbname=" + database.name(),
                    "database.user=" + PostgresServer.USER,
                    "database.password=" + PostgresServer.PASSWORD);
        }
    },

    MYSQL {
        /** Named as PostgreSQL's schema is, so that both give the same keys. */
        @Override
        SqlDatabase createDatabase() {
            MysqlServer server = MysqlServer.shared(MysqlServer.Product.MYSQL);
            server.admin().execute("CREATE DATABASE public");
            SqlDatabase database = new MysqlDatabase(server, "public");
            database.execute(Orders.CREATE.formatted("varchar(100)", "timestamp"));
            return database;
        }

        @Override
        String insert(int firstId, int lastId) {
            return """
                    INSERT INTO orders WITH RECURSIVE ids (id) AS (SELECT %d UNION ALL SELECT id + 1 FROM ids WHERE id < %d)
                    SELECT id, CONCAT('customer-', id, '@example.com'), id %% 100000 / 100, id %% 20 + 1,
                        FROM_UNIXTIME(%d + id) FROM ids""".formatted(firstId, lastId, Orders.FIRST_SECOND);
        }

        @Override
        void settle(SqlDatabase database) {
            database.execute("FLUSH TABLES orders FOR EXPORT", "UNLOCK TABLES");
        }

        @Override
        boolean hasReader(SqlDatabase database) {
            return database.number("SELECT count(*) FROM information_schema.processlist"
                            + " WHERE command LIKE 'Binlog Dump%' AND user = '" + MysqlServer.ADMIN + "'")
                    > 0;
        }

        @Override
        List<String> debezium(SqlDatabase database, Path folder) {
            return List.of(
                    "connector.class=io.debezium.connector.mysql.MySqlConnector",
                    "database.server.id=1",
                    "database.user=" + MysqlServer.ADMIN,
                    "database.password=" + MysqlServer.PASSWORD,
                    "include.schema.changes=false",
                    "schema.history.internal=io.debezium.storage.file.history.FileSchemaHistory",
                    "schema.history.internal.file.filename=" + folder.resolve("history"));
        }
    };

    private static final class Postgres {
        static final PostgresServer SERVER = PostgresServer.start("autovacuum=off", "max_wal_size=4GB");
    }

    /** With the empty table. */
    abstract SqlDatabase createDatabase();

    abstract String insert(int firstId, int lastId);

    /** Writes out what is dirty, so that it does not happen during the run. */
    abstract void settle(SqlDatabase database);

    /** Whether Debezium has begun to read the log. */
    abstract boolean hasReader(SqlDatabase database);

    /** Debezium's properties for it, each as {@code name=value}. */
    abstract List<String> debezium(SqlDatabase database, Path folder);
}
