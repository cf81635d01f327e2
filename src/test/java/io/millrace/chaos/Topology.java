package io.millrace.chaos;

import io.millrace.fixture.RedisDeployment;
import io.millrace.fixture.RedisServer;
import io.millrace.model.pipeline.Credentials;
import java.util.List;

/** A way to run Redis, with the faults that only it has. */
interface Topology extends AutoCloseable {
    List<String> NAMES = List.of("standalone", "sentinel", "cluster");

    static Topology start(String name) {
        return switch (name) {
            case "standalone" -> new Standalone();
            case "sentinel" -> new Sentinel();
            case "cluster" -> new Cluster();
            default -> throw new IllegalArgumentException("The topology is one of " + NAMES + ", not " + name);
        };
    }

    /** For the run's own reads, which no proxy disturbs. */
    RedisDeployment deployment();

    default Credentials credentials() {
        return deployment().credentials();
    }

    List<RedisServer> primaries();

    List<Fault> faults();

    @Override
    default void close() {
        deployment().close();
    }
}
