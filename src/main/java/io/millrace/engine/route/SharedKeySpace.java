package io.millrace.engine.route;

import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.Credentials.Address;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Setting;
import io.millrace.redis.rules.KeySpace;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import org.springframework.util.function.SingletonSupplier;

/** Finds the keys that the entities of all pipelines write to the same Redis database. */
public final class SharedKeySpace {
    private static final Set<String> LOOPBACK = Set.of("localhost", "127.0.0.1", "::1");

    private SharedKeySpace() {}

    /**
     * Returns a test for whether a key now belongs to another entity. An entity that gives up a prefix may find it
     * taken, and must not sweep the new owner's keys as its own orphans.
     */
    public static Predicate<byte[]> claimedByOthers(RoutePart.Key route, List<Pipeline> pipelines) {
        // The claims are built lazily, because most sweeps never ask, and there may be thousands of entities.
        SingletonSupplier<List<Predicate<byte[]>>> claims = SingletonSupplier.of(() -> claims(route, pipelines));
        return key -> claims.obtain().stream().anyMatch(claim -> claim.test(key));
    }

    private static List<Predicate<byte[]>> claims(RoutePart.Key route, List<Pipeline> pipelines) {
        return pipelines.stream()
                .flatMap(pipeline -> pipeline.targets().stream())
                .filter(target -> target.id().equals(route.targetId()))
                .flatMap(target -> pipelines.stream().flatMap(pipeline -> spacesBeside(target, pipeline).stream()))
                .filter(space -> !space.destination().partId().equals(route.partId()))
                .map(space -> space.claims())
                .toList();
    }

    /** Returns the key spaces that the pipeline's entities have in the same Redis database as the target. */
    public static List<KeySpace> spacesBeside(Agent target, Pipeline pipeline) {
        List<KeySpace> spaces = new ArrayList<>();
        for (Agent other : pipeline.targets()) {
            if (shareRedis(target, other)) {
                spaces.addAll(spacesOf(other, pipeline));
            }
        }
        return spaces;
    }

    /** Returns the key spaces that the pipeline's entities write through one of its targets. */
    public static List<KeySpace> spacesOf(Agent target, Pipeline pipeline) {
        return pipeline.entities().stream()
                .flatMap(entity -> entity.route(target.id()).stream()
                        .flatMap(route -> RoutePart.partsOf(pipeline, entity, route, target).stream()))
                .flatMap(part -> KeySpace.allOf(part.destination(), part.savedShape()).stream())
                .toList();
    }

    /**
     * Returns a name for the target's Redis database under each of its addresses, or none while the target has no
     * credentials.
     */
    public static List<String> namesOf(Agent target) {
        Credentials credentials = target.credentials();
        return credentials == null
                ? List.of()
                : credentials.hosts().stream()
                        .map(SharedKeySpace::normalize)
                        .map(address -> String.join(
                                " ",
                                address.host(),
                                String.valueOf(address.port()),
                                credentials.database(),
                                credentials.options().get(Setting.SENTINEL_MASTER)))
                        .toList();
    }

    /**
     * Returns whether the two targets name the same Redis database. This misses a server that they reach by different
     * addresses.
     */
    public static boolean shareRedis(Agent one, Agent other) {
        return !Collections.disjoint(namesOf(one), namesOf(other));
    }

    private static Address normalize(Address address) {
        String host = address.host().toLowerCase(Locale.ROOT);
        return new Address(LOOPBACK.contains(host) ? "localhost" : host, address.port());
    }
}
