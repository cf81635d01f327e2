package io.millrace.sync.control;

import io.millrace.change.RowShape;
import io.millrace.pipeline.Agent;
import io.millrace.pipeline.Credentials;
import io.millrace.pipeline.Credentials.Address;
import io.millrace.pipeline.Entity;
import io.millrace.pipeline.Pipeline;
import io.millrace.pipeline.Refusal;
import io.millrace.pipeline.Setting;
import io.millrace.target.Destination;
import io.millrace.target.KeySpace;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/** Keeps two entities, of any pipelines, from writing or sweeping each other's keys. */
final class KeyOverlaps {
    private static final Set<String> LOOPBACK = Set.of("localhost", "127.0.0.1", "::1");

    private KeyOverlaps() {}

    /** @param stored all pipelines, with {@code current} among them */
    static void check(Pipeline proposed, Pipeline current, List<Pipeline> stored) {
        if (proposed.entities().equals(current.entities()) && proposed.agents().equals(current.agents())) {
            return;
        }
        List<Pipeline> all = Stream.concat(
                        stored.stream().filter(other -> !other.id().equals(proposed.id())), Stream.of(proposed))
                .toList();
        for (Agent target : proposed.targets()) {
            List<KeySpace> spaces = new ArrayList<>();
            IdentityHashMap<KeySpace, Pipeline> owners = new IdentityHashMap<>();
            for (Pipeline pipeline : all) {
                for (KeySpace space : spacesBeside(target, pipeline)) {
                    spaces.add(space);
                    owners.put(space, pipeline);
                }
            }
            KeySpace.firstOverlap(spaces).ifPresent(overlap -> {
                throw Refusal.invalid(
                        "Two entities could write the same key on one Redis: "
                                + describe(overlap.one(), owners.getOrDefault(overlap.one(), proposed)) + ", and "
                                + describe(overlap.other(), owners.getOrDefault(overlap.other(), proposed)) + ".",
                        "Give one of them another scope, collection or keyMapping.prefix, or another Redis database."
                                + " To change an entity that exists, send its entityId.");
            });
        }
    }

    private static List<KeySpace> spacesBeside(Agent target, Pipeline pipeline) {
        List<KeySpace> spaces = new ArrayList<>();
        for (Agent neighbour : pipeline.targets()) {
            if (shareRedis(target, neighbour)) {
                for (Entity entity : pipeline.entities()) {
                    entity.route(neighbour.id()).ifPresent(route -> {
                        List<RowShape.Field> keys = route.mapping().keys().stream()
                                .map(key -> new RowShape.Field(key.name(), key, 0))
                                .toList();
                        spaces.add(KeySpace.of(Destination.of(entity, route, neighbour), new RowShape(keys, keys)));
                    });
                }
            }
        }
        return spaces;
    }

    private static boolean shareRedis(Agent one, Agent other) {
        Credentials first = one.credentials();
        Credentials second = other.credentials();
        return first != null
                && second != null
                && first.database().equals(second.database())
                && first.options()
                        .get(Setting.SENTINEL_MASTER)
                        .equals(second.options().get(Setting.SENTINEL_MASTER))
                && first.hosts().stream()
                        .map(KeyOverlaps::normal)
                        .anyMatch(address ->
                                second.hosts().stream().map(KeyOverlaps::normal).anyMatch(address::equals));
    }

    private static Address normal(Address address) {
        String host = address.host().toLowerCase(Locale.ROOT);
        return new Address(LOOPBACK.contains(host) ? "localhost" : host, address.port());
    }

    private static String describe(KeySpace space, Pipeline pipeline) {
        return "'" + space.destination().entityName() + "' of the pipeline '" + pipeline.name() + "' (" + space.glob()
                + ")";
    }
}
