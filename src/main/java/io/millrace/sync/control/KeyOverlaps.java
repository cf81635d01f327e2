package io.millrace.sync.control;

import io.millrace.change.TableName;
import io.millrace.pipeline.Agent;
import io.millrace.pipeline.Entity;
import io.millrace.pipeline.Pipeline;
import io.millrace.pipeline.Refusal;
import io.millrace.sync.route.Neighbours;
import io.millrace.target.Destination;
import io.millrace.target.KeySpace;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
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
            checkNoTwins(proposed, target);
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

    /** Entities may share a stream, as long as its readers can tell their entries apart. */
    private static void checkNoTwins(Pipeline pipeline, Agent target) {
        record Origin(String name, TableName table, String stream) {}
        Set<Origin> origins = new HashSet<>();
        for (Entity entity : pipeline.entities()) {
            for (Destination part : Admission.destinations(pipeline, List.of(entity), target)) {
                if (part.isStream() && !origins.add(new Origin(entity.name(), entity.table(), part.streamKey()))) {
                    throw Refusal.invalid(
                            "Two entities named '" + entity.name() + "' would write each change of " + entity.table()
                                    + " to the stream " + part.streamKey() + ".",
                            "To change the entity that exists, send its entityId. A second one needs another name.");
                }
            }
        }
    }

    private static String describe(KeySpace space, Pipeline pipeline) {
        return "'" + space.destination().entityName() + "' of the pipeline '" + pipeline.name() + "' (" + space.glob()
                + ")";
    }
}
