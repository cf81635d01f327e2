package io.millrace.redis.sweep;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Strings;
import io.millrace.redis.connection.ServerConnections;
import io.millrace.redis.format.KeyPattern;
import io.millrace.redis.format.KeyShape;
import io.millrace.redis.format.Structure;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.springframework.data.redis.core.ScanOptions;

/** Finds the keys of many shapes with one {@code SCAN} for each Redis type, since a scan costs as much as Redis holds. */
final class KeyScan {
    static final int BATCH = 1000;

    private final List<Wanted> wanted = new ArrayList<>();

    /** @param each may get a key twice */
    void add(KeyShape shape, Structure structure, Consumer<byte[]> each) {
        Optional<String> type = structure == Structure.ANY ? Optional.empty() : Optional.of(structure.redisType());
        wanted.add(new Wanted(type, shape.glob(), shape.language().getCommonPrefix(), shape.matcher(), each));
    }

    void run(ServerConnections servers) {
        wanted.stream().collect(Collectors.groupingBy(Wanted::type)).forEach((type, shapes) -> {
            ScanOptions.ScanOptionsBuilder options =
                    ScanOptions.scanOptions().match(glob(shapes)).count(BATCH);
            type.ifPresent(options::type);
            servers.scan(options.build(), dispatcher(shapes));
        });
    }

    private static byte[] glob(List<Wanted> shapes) {
        if (shapes.size() == 1) {
            return shapes.get(0).glob().getBytes(UTF_8);
        }
        String common = shapes.stream()
                .map(Wanted::prefix)
                .reduce(Strings::commonPrefix)
                .orElseThrow();
        return (KeyPattern.quoteGlob(common) + "*").getBytes(ISO_8859_1);
    }

    /** A key is tried only on the shapes whose prefix it has, so that its cost does not grow with their number. */
    private static Consumer<byte[]> dispatcher(List<Wanted> shapes) {
        Map<String, List<Wanted>> byPrefix = shapes.stream().collect(Collectors.groupingBy(Wanted::prefix));
        int[] lengths =
                byPrefix.keySet().stream().mapToInt(String::length).distinct().toArray();
        return key -> {
            for (int length : lengths) {
                if (length <= key.length) {
                    for (Wanted shape : byPrefix.getOrDefault(new String(key, 0, length, ISO_8859_1), List.of())) {
                        if (shape.fits().test(key)) {
                            shape.each().accept(key);
                        }
                    }
                }
            }
        };
    }

    /** @param prefix the bytes with which all the keys start, each as the character of the same number */
    private record Wanted(
            Optional<String> type, String glob, String prefix, Predicate<byte[]> fits, Consumer<byte[]> each) {}
}
