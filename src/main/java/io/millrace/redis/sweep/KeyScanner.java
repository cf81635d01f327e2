package io.millrace.redis.sweep;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.model.problem.Problem;
import io.millrace.redis.access.AclLine;
import io.millrace.redis.connection.Read;
import io.millrace.redis.connection.ServerConnections;
import io.millrace.redis.format.KeyShape;
import io.millrace.redis.format.Structure;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.springframework.data.redis.core.ScanOptions;

/** Runs a sweep's reads, and names the missing permission if one is denied. */
record KeyScanner(ServerConnections servers, AclLine aclLine) {

    static final int BATCH = 1000;

    void requireScan() {
        if (servers.first().call("SCAN", "never").isDenied()) {
            throw denial("SCAN").exception();
        }
    }

    /** Finds the keys of that shape and type, a batch at a time. */
    void keys(KeyShape shape, Structure structure, Predicate<byte[]> keep, Consumer<List<byte[]>> found) {
        Predicate<byte[]> fits = shape.matcher();
        ScanOptions.ScanOptionsBuilder options =
                ScanOptions.scanOptions().match(shape.glob().getBytes(UTF_8)).count(BATCH);
        if (structure != Structure.ANY) {
            options = options.type(structure.redisType());
        }
        Batcher batch = new Batcher(BATCH, found);
        servers.scan(options.build(), key -> {
            if (fits.test(key) && !keep.test(key)) {
                batch.add(key);
            }
        });
        batch.flush();
    }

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

    private Problem denial(String command) {
        return new Problem(
                Problem.Code.PERMISSION,
                "The keys '" + String.join("', '", aclLine.keyPatterns())
                        + "' need a sweep, and the account may not run " + command + ".",
                aclLine.fix());
    }
}
