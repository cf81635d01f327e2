package io.millrace.demo;

import io.millrace.fixture.Database;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.Program;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.SqlDatabase;
import io.millrace.model.pipeline.Credentials;

/**
 * The demo's PostgreSQL and Redis, which end with the JVM.
 *
 * @param psql the command that opens the database in a terminal
 * @param redisCli the same for Redis
 */
record DemoServers(SqlDatabase database, Credentials redis, String psql, String redisCli) {

    static DemoServers start() {
        return Program.POSTGRES.runsLocally() && Program.REDIS.runsLocally() ? startLocally() : DemoContainers.start();
    }

    private static DemoServers startLocally() {
        Database database = PostgresServer.start().createDatabase("shop", "");
        RedisServer redis = RedisServer.start();
        return new DemoServers(
                database,
                redis.credentials(),
                String.join(" ", Program.POSTGRES.commandLine("psql", database.connectionString())),
                String.join(" ", Program.REDIS.commandLine("redis-cli", "-p", Integer.toString(redis.port()))));
    }
}
