package io.millrace.benchmark;

import io.millrace.fixture.RedisCluster;
import io.millrace.fixture.RedisDatabase;
import io.millrace.fixture.RedisDeployment;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.SqlDatabase;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What one run has to itself: a new Redis and, if it asks, a new database. */
final class Bench implements AutoCloseable {
    private final Load load;
    private final RedisDeployment redis;
    private final List<RedisServer> servers;
    private @Nullable SqlDatabase database;

    Bench(Load load, boolean clustered) {
        this.load = load;
        if (clustered) {
            RedisCluster cluster = RedisCluster.start();
            redis = cluster;
            servers = cluster.nodes();
        } else {
            servers = List.of(RedisServer.start());
            redis = keyspace();
        }
    }

    Load load() {
        return load;
    }

    RedisDeployment redis() {
        return redis;
    }

    List<RedisServer> servers() {
        return servers;
    }

    /** Of a Redis that is no cluster. */
    RedisDatabase keyspace() {
        return servers.get(0).database(0);
    }

    /** With the load's tables, which begin empty. */
    SqlDatabase database() {
        if (database == null) {
            database = load.origin().createDatabase();
            load.origin().createTables(database, load);
        }
        return database;
    }

    /** The sum of the fields of {@code INFO} that match, over all servers. */
    double info(String section, String fields) {
        return servers.stream()
                .flatMap(server -> server.commands().info(section).lines())
                .filter(line -> line.matches(fields + ":.*"))
                .mapToDouble(line -> Double.parseDouble(line.replaceFirst("[^:]*:(calls=)?([^,]*).*", "$2")))
                .sum();
    }

    @Override
    public void close() {
        // Killed first: emptying ten million keys would take longer than writing them.
        servers.forEach(RedisServer::close);
        if (redis instanceof RedisCluster cluster) {
            cluster.close();
        }
        if (database != null) {
            database.close();
        }
    }
}
