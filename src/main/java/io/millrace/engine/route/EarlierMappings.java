package io.millrace.engine.route;

import io.millrace.redis.Footprint;
import java.util.List;
import java.util.stream.Stream;

/**
 * The footprints of a route's earlier mappings.
 *
 * @param left those that may still be in Redis
 * @param removed the latest that a copy has removed, which come back if Redis goes back in time
 */
public record EarlierMappings(List<Footprint> left, List<Footprint> removed) {
    public static final EarlierMappings NONE = new EarlierMappings(List.of(), List.of());

    private static final int REMEMBERED = 8;

    /** When a copy in the form {@code next} replaces one in the form {@code last}. */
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
