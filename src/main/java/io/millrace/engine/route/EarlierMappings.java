package io.millrace.engine.route;

import io.millrace.redis.Footprint;
import java.util.List;
import java.util.stream.Stream;

/**
 * The footprints (keys and fields in Redis) of a route's earlier mappings, which a copy has to clean up.
 *
 * @param left the footprints that may still be in Redis
 * @param removed the latest footprints that a copy has removed, which come back if Redis is restored to an earlier
 *     state
 */
public record EarlierMappings(List<Footprint> left, List<Footprint> removed) {
    public static final EarlierMappings NONE = new EarlierMappings(List.of(), List.of());

    private static final int REMEMBERED = 8;

    /**
     * Returns the earlier mappings once a copy with the footprint {@code next} replaces one with the footprint
     * {@code last}.
     */
    EarlierMappings replacing(Footprint last, Footprint next, boolean redisWentBack) {
        Stream<Footprint> present = Stream.of(List.of(last), left, redisWentBack ? removed : List.<Footprint>of())
                .flatMap(List::stream);
        return new EarlierMappings(
                present.distinct().filter(old -> !old.equals(next)).toList(), removed);
    }

    EarlierMappings swept() {
        return new EarlierMappings(
                List.of(),
                Stream.concat(left.stream(), removed.stream())
                        .distinct()
                        .limit(REMEMBERED)
                        .toList());
    }
}
