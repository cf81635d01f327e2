package io.millrace.redis.connection;

import io.millrace.model.pipeline.Credentials.Address;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;

/** A list of servers of which any one can answer. The server that answered last is asked first. */
final class SeedServers {
    private final List<Address> addresses;

    SeedServers(List<Address> addresses) {
        this.addresses = new ArrayList<>(addresses);
    }

    /** Asks each server until one answers. If all fail, a refusal is thrown in preference to an unreachable server. */
    <T> T ask(Function<Address, T> question) {
        ProblemException first = null;
        for (Address address : inOrder()) {
            try {
                T answer = question.apply(address);
                prefer(address);
                return answer;
            } catch (ProblemException e) {
                first = first == null || (isUnreachable(first) && !isUnreachable(e)) ? e : first;
            }
        }
        throw Objects.requireNonNull(first);
    }

    private static boolean isUnreachable(ProblemException failure) {
        return failure.problem().recovery() == Problem.Recovery.RECONNECT;
    }

    synchronized void learn(Collection<Address> more) {
        more.stream().filter(address -> !addresses.contains(address)).forEach(addresses::add);
    }

    private synchronized List<Address> inOrder() {
        return List.copyOf(addresses);
    }

    private synchronized void prefer(Address address) {
        addresses.remove(address);
        addresses.add(0, address);
    }
}
