package io.millrace.service.document;

import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.DesiredState;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import io.millrace.service.document.text.DocumentMapper;
import io.millrace.service.orchestration.OrchestrationSpec;
import io.millrace.service.spec.EntitySpec;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Takes validated entities into a pipeline. It decides their ids, their first desired states, and which are started or
 * held. It does no I/O.
 */
final class EntityReconciler {
    private final Pipeline current;
    private final AppliedDocument last;
    private final boolean ofFile;
    private final Map<String, Entity> before = new LinkedHashMap<>();
    private final Map<String, Entity> taken = new LinkedHashMap<>();
    private final Map<String, EntitySpec> entries = new HashMap<>();
    private final Set<String> held = new HashSet<>();
    private final Set<String> starts = new HashSet<>();
    private final Set<String> holds = new HashSet<>();
    private final Set<TableName> inherited = new HashSet<>();

    /** @param current the pipeline with the desired states that the user commanded */
    EntityReconciler(Pipeline current, AppliedDocument last, boolean ofFile) {
        this.current = current;
        this.last = last;
        this.ofFile = ofFile;
        current.entities().forEach(entity -> before.put(entity.id(), entity));
    }

    /** @param run null where the document does not say */
    void take(Entity planned, EntitySpec entry, @Nullable Boolean run) {
        Entity old = before.get(planned.id());
        Entity entity = old == null ? fresh(planned, !Boolean.FALSE.equals(entry.withSnapshot())) : planned;
        taken.put(entity.id(), entity);
        entries.put(entity.id(), entry);
        boolean wanted = !Boolean.FALSE.equals(run);
        if (!wanted) {
            held.add(entity.id());
        }
        // A file is applied again for many reasons, so only a change of its 'run' overrules an operator's command.
        boolean overrules = old == null || (ofFile ? wanted == last.held().contains(entity.id()) : run != null);
        if (overrules || last.heldWhileGone().contains(entity.id())) {
            command(entity, wanted);
        }
    }

    /** Takes the entity of a table that a pattern has matched since the document was applied. */
    void takeLater(Entity planned, EntitySpec entry) {
        boolean wanted = last.run() && !Boolean.FALSE.equals(entry.run());
        boolean othersRun =
                before.isEmpty() ? last.run() : before.values().stream().anyMatch(DocumentExporter::runs);
        // The table may have had rows for a while, so it is always copied.
        Entity entity = fresh(planned, true);
        taken.put(entity.id(), entity);
        entries.put(entity.id(), entry);
        if (!wanted) {
            held.add(entity.id());
        }
        command(entity, othersRun && !Boolean.FALSE.equals(entry.run()));
    }

    /** Keeps every entity of the pipeline as it is. */
    void keepAll() {
        taken.putAll(before);
        held.addAll(last.held());
        before.values().stream()
                .filter(entity -> last.heldWhileGone().contains(entity.id()))
                .forEach(entity -> command(entity, true));
    }

    /** Notes tables of which Redis may hold what a deleted pipeline wrote. */
    void inherit(Set<TableName> tables) {
        inherited.addAll(tables);
    }

    /** Returns the entities in the store's order: first those that it has, then the new ones. */
    List<Entity> entities() {
        return Stream.concat(before.keySet().stream(), taken.keySet().stream())
                .distinct()
                .filter(taken::containsKey)
                .map(id -> Objects.requireNonNull(taken.get(id)))
                .toList();
    }

    /** @param earlier what the pattern had made before */
    AppliedDocument.FollowedPattern followed(
            EntitySpec pattern, Map<String, String> earlier, DocumentExporter exporter) {
        Map<String, String> made = new HashMap<>(earlier);
        taken.forEach((id, entity) -> {
            if (pattern.equals(entries.get(id))) {
                made.put(id, exporter.digest(entity));
            }
        });
        return new AppliedDocument.FollowedPattern(DocumentMapper.tree(pattern).toString(), made);
    }

    /** @param known tables that patterns are to pass over, besides those that have an entity */
    AppliedDocument applied(
            Pipeline proposed,
            String digest,
            boolean run,
            List<AppliedDocument.FollowedPattern> followed,
            Set<TableName> known,
            Map<String, Set<Set<String>>> exclusions) {
        Set<TableName> tables = new HashSet<>(known);
        taken.values().forEach(entity -> tables.add(entity.table()));
        return new AppliedDocument(
                digest,
                AppliedDocument.databaseOf(proposed),
                run,
                held,
                followed,
                tables,
                retired(),
                retiredRoutes(),
                Set.of(),
                exclusions);
    }

    DocumentPlan documentPlan(
            Pipeline proposed, OrchestrationSpec orchestration, AppliedDocument applied, List<String> warnings) {
        return new DocumentPlan(proposed, orchestration, applied, starts, holds, rewritten(proposed), warnings);
    }

    /** An entity that stays sweeps only where its table was written before: any other Redis may hold another's keys. */
    private Map<String, Set<String>> rewritten(Pipeline proposed) {
        Set<TableName> retired = retired();
        Set<String> retiredRoutes = retiredRoutes();
        Map<String, Set<String>> rewritten = new HashMap<>();
        for (Entity entity : taken.values()) {
            Entity old = before.get(entity.id());
            boolean anywhere = old == null || retiredRoutes.contains(AppliedDocument.anyRouteOf(entity.table()));
            if (retired.contains(entity.table())) {
                rewritten.put(
                        entity.id(),
                        targetsBeyond(old, entity)
                                .filter(target -> anywhere
                                        || retiredRoutes.contains(
                                                AppliedDocument.routeOf(entity.table(), proposed.agent(target))))
                                .collect(Collectors.toSet()));
            }
        }
        return rewritten;
    }

    private Set<TableName> retired() {
        Set<TableName> retired = new HashSet<>(last.tables());
        before.values().forEach(entity -> retired.remove(entity.table()));
        retired.addAll(last.retired());
        retired.addAll(inherited);
        before.values().stream()
                .filter(entity ->
                        targetsBeyond(taken.get(entity.id()), entity).findAny().isPresent())
                .forEach(entity -> retired.add(entity.table()));
        return retired;
    }

    private Set<String> retiredRoutes() {
        return Stream.concat(
                        last.retiredRoutes().stream(),
                        before.values().stream()
                                .flatMap(entity -> targetsBeyond(taken.get(entity.id()), entity)
                                        .map(target -> AppliedDocument.routeOf(entity.table(), current.agent(target)))))
                .collect(Collectors.toSet());
    }

    /** Returns the ids of the entity's targets that the other entity lacks. */
    private static Stream<String> targetsBeyond(@Nullable Entity other, Entity entity) {
        return entity.routes().stream()
                .map(Route::targetId)
                .filter(target -> other == null || other.route(target).isEmpty());
    }

    private void command(Entity entity, boolean run) {
        if (run != DocumentExporter.runs(entity)) {
            (run ? starts : holds).add(entity.id());
        }
    }

    private Entity fresh(Entity planned, boolean withCopy) {
        if (!ofFile) {
            return planned.withDesiredState(
                    new DesiredState(DesiredState.Mode.NEW, 0, withCopy, DesiredState.WriteMethod.AUTOMATIC));
        }
        String id = Digests.id(current.id(), planned.alias().isEmpty() ? planned.name() : planned.alias());
        while (before.containsKey(id) || taken.containsKey(id)) {
            id = Digests.id(id);
        }
        // An earlier entity may have had this id. Starting as held rather than new, this one reads that entity's slot
        // and keeps its place in the checkpoint. Its own request number keeps it from passing for copied.
        DesiredState desiredState = new DesiredState(
                DesiredState.Mode.HOLD, System.currentTimeMillis(), withCopy, DesiredState.WriteMethod.AUTOMATIC);
        return new Entity(
                id,
                planned.alias(),
                planned.name(),
                planned.table(),
                planned.snapshotOnly(),
                planned.routes(),
                desiredState,
                planned.savedColumns());
    }
}
