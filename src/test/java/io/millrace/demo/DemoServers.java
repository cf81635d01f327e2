package io.millrace.demo;

import io.millrace.fixture.PostgresDatabase;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.ServerPackage;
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
        return ServerPackage.POSTGRES.runsLocally() && ServerPackage.REDIS.runsLocally()
                ? startLocally()
                : DemoContainers.start();
    }

    private static DemoServers startLocally() {
        PostgresDatabase database = PostgresServer.start().createDatabase("shop", "");
        RedisServer redis = RedisServer.start();
        return new DemoServers(
                database,
                redis.credentials(),
                String.join(" ", ServerPackage.POSTGRES.commandLine("psql", database.connectionString())),
                String.join(" ", ServerPackage.REDIS.commandLine("redis-cli", "-p", Integer.toString(redis.port()))));
    }
}
