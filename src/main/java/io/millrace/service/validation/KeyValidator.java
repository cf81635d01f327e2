package io.millrace.service.validation;

import io.millrace.engine.route.SharedKeySpace;
import io.millrace.model.change.RowShape;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.PipelineFiles;
import io.millrace.model.pipeline.Route;
import io.millrace.model.problem.Problem;
import io.millrace.redis.KeySettings;
import io.millrace.service.validation.KeyOverlaps.Writer;
import io.millrace.transform.ColumnMapper;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Refuses a change that would give entities wrong or shared keys. A fault that an earlier release let in is not held
 * against a change that leaves it as it is, or one stored entity would block every edit and every pipeline file.
 */
public final class KeyValidator {
    private KeyValidator() {}

    /**
     * Asks no server, so it may run in the store's transaction.
     *
     * @param stored all pipelines, with {@code current} among them
     */
    public static void check(Pipeline proposed, Pipeline current, List<Pipeline> stored, PipelineFiles files) {
        // A pipeline whose file comes back may find that its streams have gone to another meanwhile.
        boolean returns = isGone(current, files);
        if (!returns && hasSameKeys(proposed, current)) {
            return;
        }
        List<Pipeline> present = present(stored, files);
        Map<String, Problem> faults = faults(proposed, present);
        if (!faults.isEmpty()) {
            faults.keySet()
                    .removeAll(faults(current, returns ? List.of() : present).keySet());
            faults.values().stream().findFirst().ifPresent(KeyValidator::refuse);
        }
        List<Writer> all = writers(proposed, stored);
        for (Writer writer : Writer.allOf(List.of(proposed))) {
            KeyOverlaps.firstOverlap(writer.withNeighbours(all)).ifPresent(KeyValidator::refuse);
        }
    }

    /** Finds one Redis behind two addresses. It asks only servers on which the change would bring a new collision. */
    public static void checkOtherAddresses(
            Pipeline proposed, Pipeline current, List<Pipeline> stored, Servers servers) {
        if (hasSameKeys(proposed, current)) {
            return;
        }
        Map<List<String>, Collision> collisions = collisions(proposed, stored);
        if (!collisions.isEmpty()) {
            collisions.keySet().removeAll(collisions(current, stored).keySet());
        }
        Map<List<String>, CompletableFuture<Set<String>>> answers = new HashMap<>();
        collisions.values().stream()
                .flatMap(collision -> Stream.of(collision.one, collision.other))
                .forEach(writer -> answers.computeIfAbsent(
                        idOf(writer), id -> servers.identities(writer.pipeline().id(), writer.target())));
        for (Collision collision : collisions.values()) {
            if (!Collections.disjoint(
                    Objects.requireNonNull(answers.get(idOf(collision.one))).join(),
                    Objects.requireNonNull(answers.get(idOf(collision.other))).join())) {
                refuse(collision.problem);
            }
        }
    }

    /** What an earlier release may have stored, each by a text that stays the same for as long as the fault does. */
    static Map<String, Problem> faults(Pipeline pipeline, List<Pipeline> stored) {
        Map<String, Problem> faults = new LinkedHashMap<>();
        for (Entity entity : pipeline.entities()) {
            for (Route route : entity.routes()) {
                Agent target = pipeline.agent(route.targetId());
                KeySettings.of(entity, route, target, pipeline.variables())
                        .faults(entity.name(), target.kind() == AgentKind.REDIS_STREAMS, () -> columns(entity, route))
                        .forEach(fault -> faults.put(entity.id() + " " + target.id() + " " + fault.message(), fault));
            }
        }
        List<Writer> all = writers(pipeline, stored);
        Writer.allOf(List.of(pipeline))
                .forEach(writer -> faults.putAll(KeyOverlaps.namesakes(writer.withNeighbours(all))));
        return faults;
    }

    /** Without those that are held because no file has them any more: a pipeline that is renamed there keeps its streams. */
    private static List<Pipeline> present(List<Pipeline> stored, PipelineFiles files) {
        return stored.stream().filter(pipeline -> !isGone(pipeline, files)).toList();
    }

    private static boolean isGone(Pipeline pipeline, PipelineFiles files) {
        return files.originOf(pipeline.id()).filter(PipelineFiles.Origin::gone).isPresent();
    }

    private static Map<List<String>, Collision> collisions(Pipeline pipeline, List<Pipeline> stored) {
        Map<List<String>, Collision> collisions = new LinkedHashMap<>();
        List<Writer> all = writers(pipeline, stored);
        for (Writer one : Writer.allOf(List.of(pipeline))) {
            for (Writer other : all) {
                if (!one.isSame(other) && mayBeOneRedis(one.target(), other.target())) {
                    List<Writer> both = List.of(other, one);
                    Stream.concat(
                                    KeyOverlaps.firstOverlap(both).stream(),
                                    KeyOverlaps.namesakes(both).values().stream())
                            .forEach(problem -> collisions.put(
                                    List.of(addressOf(one), addressOf(other), problem.message()),
                                    new Collision(one, other, problem)));
                }
            }
        }
        return collisions;
    }

    private static boolean mayBeOneRedis(Agent one, Agent other) {
        Credentials first = one.credentials();
        Credentials second = other.credentials();
        return first != null
                && second != null
                && first.database().equals(second.database())
                && !SharedKeySpace.shareRedis(one, other);
    }

    private static String addressOf(Writer writer) {
        return idOf(writer) + " " + SharedKeySpace.namesOf(writer.target());
    }

    private static List<String> idOf(Writer writer) {
        return List.of(writer.pipeline().id(), writer.target().id());
    }

    /** With that pipeline in place of its stored self. */
    private static List<Writer> writers(Pipeline pipeline, List<Pipeline> stored) {
        return Writer.allOf(Stream.concat(
                        stored.stream().filter(other -> !other.id().equals(pipeline.id())), Stream.of(pipeline))
                .toList());
    }

    private static Set<String> columns(Entity entity, Route route) {
        return Stream.concat(
                        entity.savedColumns().stream()
                                .map(saved -> saved.column().name()),
                        ColumnMapper.savedShape(entity, route).fields().stream().map(RowShape.Field::name))
                .collect(Collectors.toSet());
    }

    private static boolean hasSameKeys(Pipeline proposed, Pipeline current) {
        return proposed.entities().equals(current.entities())
                && proposed.agents().equals(current.agents())
                && proposed.variables().equals(current.variables());
    }

    private static void refuse(Problem problem) {
        throw problem.exception();
    }

    /** Asks targets who they are, all at once, since some may be slow to answer or away. */
    public interface Servers {
        /** None for a Redis that is away or does not say. */
        CompletableFuture<Set<String>> identities(String pipelineId, Agent target);
    }

    private record Collision(Writer one, Writer other, Problem problem) {}
}
