package io.millrace.redis.connection;

import io.lettuce.core.resource.ClientResources;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.Credentials.Address;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The servers that one target has dealt with. Closing them ends every call that is under way. */
final class RedisEndpoints implements AutoCloseable {
    private final Credentials credentials;
    private final ClientResources resources;
    private final Map<Key, RedisEndpoint> nodes = new HashMap<>();
    /** Closing them would cut links that work. */
    private final List<RedisEndpoint> replaced = new ArrayList<>();

    private final LeaseGuard gate;
    private boolean closed;

    RedisEndpoints(Credentials credentials, ClientResources resources, LeaseGuard gate) {
        this.credentials = credentials;
        this.resources = resources;
        this.gate = gate;
    }

    LeaseGuard gate() {
        return gate;
    }

    RedisLink connect(Address address, RedisEndpoint.Login login) {
        try {
            return get(address, login).connect(gate);
        } catch (IllegalStateException e) {
            // Another thread closed the factory meanwhile.
            throw RedisErrors.stopped().exception(e);
        } catch (ProblemException e) {
            if (e.problem().code() == Problem.Code.TLS) {
                // So that the next attempt reads the certificate files again.
                forget(new Key(address, login));
            }
            throw e;
        }
    }

    private synchronized RedisEndpoint get(Address address, RedisEndpoint.Login login) {
        if (closed) {
            throw RedisErrors.stopped().exception();
        }
        return nodes.computeIfAbsent(
                new Key(address, login), key -> new RedisEndpoint(address, credentials, login, resources));
    }

    private synchronized void forget(Key key) {
        RedisEndpoint node = nodes.remove(key);
        if (node != null) {
            replaced.add(node);
        }
        List<RedisEndpoint> unused =
                replaced.stream().filter(old -> !old.hasOpenLinks()).toList();
        replaced.removeAll(unused);
        unused.forEach(RedisEndpoint::close);
    }

    @Override
    public synchronized void close() {
        closed = true;
        nodes.values().forEach(RedisEndpoint::close);
        nodes.clear();
        replaced.forEach(RedisEndpoint::close);
        replaced.clear();
    }

    private record Key(Address address, RedisEndpoint.Login login) {}
}
