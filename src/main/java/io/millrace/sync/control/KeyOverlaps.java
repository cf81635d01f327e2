package io.millrace.sync.control;

import io.millrace.pipeline.Agent;
import io.millrace.pipeline.Pipeline;
import io.millrace.pipeline.Refusal;
import io.millrace.sync.route.Neighbours;
import io.millrace.target.KeySpace;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.stream.Stream;

/** Keeps two entities, of any pipelines, from writing or sweeping each other's keys. */
final class KeyOverlaps {
    private KeyOverlaps() {}

    /** @param stored all pipelines, with {@code current} among them */
    static void check(Pipeline proposed, Pipeline current, List<Pipeline> stored) {
        if (proposed.entities().equals(current.entities())
                && proposed.agents().equals(current.agents())
                && proposed.variables().equals(current.variables())) {
            return;
        }
        List<Pipeline> all = Stream.concat(
                        stored.stream().filter(other -> !other.id().equals(proposed.id())), Stream.of(proposed))
                .toList();
        for (Agent target : proposed.targets()) {
            List<KeySpace> spaces = new ArrayList<>();
            IdentityHashMap<KeySpace, Pipeline> owners = new IdentityHashMap<>();
            for (Pipeline pipeline : all) {
                for (KeySpace space : Neighbours.spacesBeside(target, pipeline)) {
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

    private static String describe(KeySpace space, Pipeline pipeline) {
        return "'" + space.destination().entityName() + "' of the pipeline '" + pipeline.name() + "' (" + space.glob()
                + ")";
    }
}
