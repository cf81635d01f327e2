package io.millrace.service.validation;

import static io.millrace.model.problem.Fix.setting;

import io.millrace.engine.route.SharedKeySpace;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Problem;
import io.millrace.redis.Destination;
import io.millrace.redis.rules.KeySpace;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Finds entities, of any pipelines, that would write or sweep each other's keys if their targets are one Redis. */
final class KeyOverlaps {
    private KeyOverlaps() {}

    static Optional<Problem> firstOverlap(List<Writer> writers) {
        List<KeySpace> spaces = new ArrayList<>();
        IdentityHashMap<KeySpace, Pipeline> owners = new IdentityHashMap<>();
        for (Writer writer : writers) {
            for (KeySpace space : SharedKeySpace.spacesOf(writer.target, writer.pipeline)) {
                spaces.add(space);
                owners.put(space, writer.pipeline);
            }
        }
        Pipeline any = writers.get(0).pipeline;
        return KeySpace.firstOverlap(spaces)
                .map(overlap -> new Problem(
                        Problem.Code.INVALID_INPUT,
                        "Two entities could write the same key on one Redis: "
                                + describe(overlap.one(), owners.getOrDefault(overlap.one(), any)) + ", and "
                                + describe(overlap.other(), owners.getOrDefault(overlap.other(), any)) + ".",
                        Fix.of(
                                "Give one of them another {}, {} or {}, or another Redis database."
                                        + " To change an entity that exists, send its entityId.",
                                setting("scope"),
                                setting("collection"),
                                setting("keyMapping.prefix"))));
    }

    /**
     * Entities may share a stream, as long as its readers can tell their entries apart by their names.
     *
     * @return the problems of entities with one name in one stream, each under a key that stays the same for as long as
     *     the same entities share the same stream
     */
    static Map<String, Problem> sameNameInStream(List<Writer> writers) {
        record Origin(String name, String stream) {}
        Map<Origin, Map<String, Pipeline>> seen = new HashMap<>();
        Map<String, Problem> sameNameInStream = new LinkedHashMap<>();
        for (Writer writer : writers) {
            for (Destination part :
                    EntityValidator.destinations(writer.pipeline, writer.pipeline.entities(), writer.target)) {
                if (part.isStream()) {
                    String id = writer.pipeline.id() + "/" + writer.target.id() + "/" + part.partId();
                    Origin origin = new Origin(part.entityName(), part.streamKey());
                    Map<String, Pipeline> earlier = seen.computeIfAbsent(origin, first -> new LinkedHashMap<>());
                    earlier.forEach((otherId, one) -> sameNameInStream.put(
                            new TreeSet<>(List.of(id, otherId)) + " " + origin,
                            sameNameProblem(part, one, writer.pipeline)));
                    earlier.put(id, writer.pipeline);
                }
            }
        }
        return sameNameInStream;
    }

    private static Problem sameNameProblem(Destination part, Pipeline one, Pipeline other) {
        boolean same = one.id().equals(other.id());
        return new Problem(
                Problem.Code.INVALID_INPUT,
                "Two entities named '" + part.entityName() + "', of the pipeline"
                        + (same ? " '" : "s '" + one.name() + "' and '") + other.name()
                        + "', would write to the stream " + part.streamKey()
                        + " on one Redis. Its readers could not tell their entries apart, and the marker of one would"
                        + " erase the other's rows.",
                Fix.of(same ? "To change the entity that exists, send its entityId." : "")
                        .then(
                                "Give one of them another name, or another stream with {} or {}.",
                                setting("streamKeyPrefix"),
                                setting("scope")));
    }

    private static String describe(KeySpace space, Pipeline pipeline) {
        return "'" + space.destination().entityName() + "' of the pipeline '" + pipeline.name() + "' (" + space.glob()
                + ")";
    }

    /** One target of one pipeline. */
    record Writer(Pipeline pipeline, Agent target) {
        static List<Writer> allOf(List<Pipeline> pipelines) {
            return pipelines.stream()
                    .flatMap(pipeline -> pipeline.targets().stream().map(target -> new Writer(pipeline, target)))
                    .toList();
        }

        /** Returns this writer and those others whose addresses show that they write to the same Redis. */
        List<Writer> withOthersOnSameRedis(List<Writer> all) {
            return Stream.concat(
                            all.stream()
                                    .filter(other -> !isSame(other) && SharedKeySpace.shareRedis(target, other.target)),
                            Stream.of(this))
                    .toList();
        }

        boolean isSame(Writer other) {
            return pipeline.id().equals(other.pipeline.id()) && target.id().equals(other.target.id());
        }
    }
}
