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
 * Refuses a change that would give entities wrong or shared keys. A fault that an earlier release accepted does not
 * count against a change that leaves it as it is; otherwise one stored entity would block every edit and every pipeline
 * file.
 */
public final class KeyValidator {
    private KeyValidator() {}

    /**
     * Checks what the stored pipelines show. It asks no server, so it may run in the store's transaction.
     *
     * @param stored all pipelines, with {@code current} among them
     */
    public static void check(Pipeline proposed, Pipeline current, List<Pipeline> stored, PipelineFiles files) {
        // A pipeline whose file comes back may find that its streams have gone to another meanwhile.
        boolean fileIsBack = isGone(current, files);
        if (!fileIsBack && hasSameKeys(proposed, current)) {
            return;
        }
        List<Pipeline> present = present(stored, files);
        Map<String, Problem> faults = faults(proposed, present);
        if (!faults.isEmpty()) {
            faults.keySet()
                    .removeAll(faults(current, fileIsBack ? List.of() : present).keySet());
            faults.values().stream().findFirst().ifPresent(KeyValidator::refuse);
        }
        List<Writer> all = writers(proposed, stored);
        for (Writer writer : Writer.allOf(List.of(proposed))) {
            KeyOverlaps.firstOverlap(writer.withOthersOnSameRedis(all)).ifPresent(KeyValidator::refuse);
        }
    }

    /**
     * Finds key conflicts on one Redis that has two addresses. It asks servers for their identities only where the
     * change would bring a new conflict.
     */
    public static void checkOtherAddresses(
            Pipeline proposed, Pipeline current, List<Pipeline> stored, Servers servers) {
        if (hasSameKeys(proposed, current)) {
            return;
        }
        Map<List<String>, KeyConflict> conflicts = conflicts(proposed, stored);
        if (!conflicts.isEmpty()) {
            conflicts.keySet().removeAll(conflicts(current, stored).keySet());
        }
        Map<List<String>, CompletableFuture<Set<String>>> answers = new HashMap<>();
        conflicts.values().stream()
                .flatMap(conflict -> Stream.of(conflict.one, conflict.other))
                .forEach(writer -> answers.computeIfAbsent(
                        idOf(writer), id -> servers.identities(writer.pipeline().id(), writer.target())));
        for (KeyConflict conflict : conflicts.values()) {
            if (!Collections.disjoint(
                    Objects.requireNonNull(answers.get(idOf(conflict.one))).join(),
                    Objects.requireNonNull(answers.get(idOf(conflict.other))).join())) {
                refuse(conflict.problem);
            }
        }
    }

    /** Returns the faults that an earlier release may have stored, each under a key that lasts as long as the fault. */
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
                .forEach(writer -> faults.putAll(KeyOverlaps.sameNameInStream(writer.withOthersOnSameRedis(all))));
        return faults;
    }

    /**
     * Leaves out the pipelines whose files are gone, so that a pipeline that is renamed in its file keeps its streams.
     */
    private static List<Pipeline> present(List<Pipeline> stored, PipelineFiles files) {
        return stored.stream().filter(pipeline -> !isGone(pipeline, files)).toList();
    }

    private static boolean isGone(Pipeline pipeline, PipelineFiles files) {
        return files.originOf(pipeline.id()).filter(PipelineFiles.Origin::gone).isPresent();
    }

    private static Map<List<String>, KeyConflict> conflicts(Pipeline pipeline, List<Pipeline> stored) {
        Map<List<String>, KeyConflict> conflicts = new LinkedHashMap<>();
        List<Writer> all = writers(pipeline, stored);
        for (Writer one : Writer.allOf(List.of(pipeline))) {
            for (Writer other : all) {
                if (!one.isSame(other) && mayBeOneRedis(one.target(), other.target())) {
                    List<Writer> both = List.of(other, one);
                    Stream.concat(
                                    KeyOverlaps.firstOverlap(both).stream(),
                                    KeyOverlaps.sameNameInStream(both).values().stream())
                            .forEach(problem -> conflicts.put(
                                    List.of(addressOf(one), addressOf(other), problem.message()),
                                    new KeyConflict(one, other, problem)));
                }
            }
        }
        return conflicts;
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

    /** Returns the writers of all pipelines, with the given one in the place of its stored version. */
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

    /** Asks targets for their identities. All are asked at once, since some may be slow or unreachable. */
    public interface Servers {
        /** The set is empty for a Redis that is unreachable or does not tell. */
        CompletableFuture<Set<String>> identities(String pipelineId, Agent target);
    }

    private record KeyConflict(Writer one, Writer other, Problem problem) {}
}
