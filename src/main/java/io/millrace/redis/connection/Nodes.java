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
final class Nodes implements AutoCloseable {
    private final Credentials credentials;
    private final ClientResources resources;
    private final Map<Key, Node> nodes = new HashMap<>();
    /** Closing them would cut links that work. */
    private final List<Node> replaced = new ArrayList<>();

    private final Gate gate;
    private boolean closed;

    Nodes(Credentials credentials, ClientResources resources, Gate gate) {
        this.credentials = credentials;
        this.resources = resources;
        this.gate = gate;
    }

    Gate gate() {
        return gate;
    }

    Link connect(Address address, Node.Login login) {
        try {
            return get(address, login).connect(gate);
        } catch (IllegalStateException e) {
            // Another thread closed the factory meanwhile.
            throw Problems.stopped().exception(e);
        } catch (ProblemException e) {
            if (e.problem().code() == Problem.Code.TLS) {
                // So that the next attempt reads the certificate files again.
                forget(new Key(address, login));
            }
            throw e;
        }
    }

    synchronized Node get(Address address, Node.Login login) {
        if (closed) {
            throw Problems.stopped().exception();
        }
        return nodes.computeIfAbsent(new Key(address, login), key -> new Node(address, credentials, login, resources));
    }

    private synchronized void forget(Key key) {
        Node node = nodes.remove(key);
        if (node != null) {
            replaced.add(node);
        }
        List<Node> unused = replaced.stream().filter(old -> !old.hasOpenLinks()).toList();
        replaced.removeAll(unused);
        unused.forEach(Node::close);
    }

    @Override
    public synchronized void close() {
        closed = true;
        nodes.values().forEach(Node::close);
        nodes.clear();
        replaced.forEach(Node::close);
        replaced.clear();
    }

    private record Key(Address address, Node.Login login) {}
}
