package io.millrace.redis.sweep;

import io.millrace.model.problem.Problem;
import io.millrace.redis.access.AclLine;
import io.millrace.redis.connection.Read;
import io.millrace.redis.connection.ServerConnections;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Runs a sweep's reads, and names the missing permission if one is denied. */
record SweepReader(ServerConnections servers, AclLine aclLine) {

    /** Returns an empty value for a key of another type. */
    <T> List<Optional<T>> read(List<Read<T>> reads) {
        return servers.read(reads).stream()
                .map(result -> result.requirePermitted(this::denial).value())
                .toList();
    }

    /**
     * Returns the keys that exist. If {@code EXISTS} is denied it returns all, since a sweep does not otherwise need
     * it.
     */
    List<byte[]> existing(List<byte[]> keys) {
        List<Read.Result<Boolean>> results =
                servers.read(keys.stream().map(Read::exists).toList());
        return IntStream.range(0, keys.size())
                .filter(i -> results.get(i).status().isDenied()
                        || results.get(i).value().orElse(false))
                .mapToObj(keys::get)
                .toList();
    }

    Problem denial(String command) {
        return new Problem(
                Problem.Code.PERMISSION,
                "The keys '" + String.join("', '", aclLine.keyPatterns())
                        + "' need a sweep, and the account may not run " + command + ".",
                aclLine.fix());
    }
}
