package io.millrace.target.connection;

import io.millrace.change.ProblemException;
import io.millrace.pipeline.Credentials.Address;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;

/** Servers of which any one will do. The one that answered last is asked first. */
final class Candidates {
    private final List<Address> addresses;

    Candidates(List<Address> addresses) {
        this.addresses = new ArrayList<>(addresses);
    }

    /** Throws the first one's failure if all fail. */
    <T> T ask(Function<Address, T> question) {
        ProblemException first = null;
        for (Address address : inOrder()) {
            try {
                T answer = question.apply(address);
                prefer(address);
                return answer;
            } catch (ProblemException e) {
                first = first == null ? e : first;
            }
        }
        throw Objects.requireNonNull(first);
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
