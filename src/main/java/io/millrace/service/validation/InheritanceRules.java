package io.millrace.service.validation;

import io.millrace.engine.route.InheritedRows;
import io.millrace.engine.route.RoutePart;
import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.EntityIndex;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Problem;
import io.millrace.source.Catalog;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Finds entities on a parent table whose rows are partly in child tables that no entity reads. */
record InheritanceRules(Pipeline pipeline, Catalog catalog) {

    /**
     * Returns those of the saved entities that would miss such rows. An entity that already reads its tables is not
     * among them; it gets a warning while it runs.
     *
     * @param all the entities that the pipeline will have
     */
    Map<Entity, Problem> incomplete(Collection<Entity> saved, Collection<Entity> all) {
        EntityIndex before = new EntityIndex(pipeline);
        List<RoutePart> withNewTables = parts(saved).stream()
                .filter(part -> !before.withId(part.entity().id()).stream()
                        .flatMap(old -> old.routes().stream()
                                .flatMap(route -> route.mapping().tablesWith(old.table()).stream()))
                        .toList()
                        .containsAll(part.tables()))
                .toList();
        Map<TableName, List<TableName>> descendants = InheritedRows.descendants(catalog, withNewTables);
        Map<Entity, Problem> incomplete = new LinkedHashMap<>();
        if (!descendants.isEmpty()) {
            InheritedRows inherited = new InheritedRows(descendants, parts(all));
            withNewTables.forEach(part -> inherited
                    .leftOutBy(part)
                    .ifPresent(problem -> incomplete.putIfAbsent(
                            part.entity(), new Problem(Problem.Code.INVALID_INPUT, problem.message(), problem.fix()))));
        }
        return incomplete;
    }

    /** While a document is planned, the entities that it replaces may still name a target that it removes. */
    private List<RoutePart> parts(Collection<Entity> entities) {
        return entities.stream()
                .flatMap(entity -> pipeline.targets().stream()
                        .flatMap(target -> entity.route(target.id()).stream()
                                .flatMap(route -> RoutePart.partsOf(pipeline, entity, route, target).stream())))
                .toList();
    }
}
