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

/** Keeps an endpoint for each server that one target has used. Closing them ends every call that is under way. */
final class RedisEndpoints implements AutoCloseable {
    private final Credentials credentials;
    private final ClientResources resources;
    private final Map<Key, RedisEndpoint> endpoints = new HashMap<>();
    /** These endpoints are out of use, but stay open for as long as they have links that work. */
    private final List<RedisEndpoint> replaced = new ArrayList<>();

    private final LeaseGuard leaseGuard;
    private boolean closed;

    RedisEndpoints(Credentials credentials, ClientResources resources, LeaseGuard leaseGuard) {
        this.credentials = credentials;
        this.resources = resources;
        this.leaseGuard = leaseGuard;
    }

    LeaseGuard leaseGuard() {
        return leaseGuard;
    }

    RedisLink connect(Address address, RedisEndpoint.Login login) {
        try {
            return get(address, login).connect(leaseGuard);
        } catch (IllegalStateException e) {
            // Another thread closed the factory meanwhile.
            throw RedisErrors.stopped().exception(e);
        } catch (ProblemException e) {
            if (e.problem().code() == Problem.Code.TLS) {
                // A new endpoint reads the certificate files again, which may have been replaced by the next attempt.
                forget(new Key(address, login));
            }
            throw e;
        }
    }

    private synchronized RedisEndpoint get(Address address, RedisEndpoint.Login login) {
        if (closed) {
            throw RedisErrors.stopped().exception();
        }
        return endpoints.computeIfAbsent(
                new Key(address, login), key -> new RedisEndpoint(address, credentials, login, resources));
    }

    private synchronized void forget(Key key) {
        RedisEndpoint endpoint = endpoints.remove(key);
        if (endpoint != null) {
            replaced.add(endpoint);
        }
        List<RedisEndpoint> unused =
                replaced.stream().filter(old -> !old.hasOpenLinks()).toList();
        replaced.removeAll(unused);
        unused.forEach(RedisEndpoint::close);
    }

    @Override
    public synchronized void close() {
        closed = true;
        endpoints.values().forEach(RedisEndpoint::close);
        endpoints.clear();
        replaced.forEach(RedisEndpoint::close);
        replaced.clear();
    }

    private record Key(Address address, RedisEndpoint.Login login) {}
}
