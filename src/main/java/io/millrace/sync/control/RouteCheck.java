package io.millrace.sync.control;

import io.millrace.change.Column;
import io.millrace.change.Operation;
import io.millrace.change.RowShape;
import io.millrace.pipeline.Embed;
import io.millrace.pipeline.Entity;
import io.millrace.pipeline.Mapping;
import io.millrace.pipeline.Pipeline;
import io.millrace.pipeline.Route;
import io.millrace.pipeline.Setting;
import io.millrace.source.Table;
import io.millrace.target.Destination;
import io.millrace.target.OutputRules;
import io.millrace.transform.ColumnMapper;
import java.util.Collections;
import java.util.List;
import java.util.Set;

/** Holds a route against its table: what it reads must be readable, and what it must know of old rows logged. */
final class RouteCheck {
    private final Table table;
    private final TableRules rules;

    RouteCheck(Table table, TableRules rules) {
        this.table = table;
        this.rules = rules;
    }

    void check(Pipeline pipeline, Entity entity, Route route) {
        Mapping mapping = route.mapping();
        ColumnMapper mapper = new ColumnMapper(mapping, table.schema());
        RowShape shape = new ColumnMapper(mapping, Embed.widen(table.schema(), mapping.embeds())).shape();
        List<Destination> parts = Admission.parts(pipeline, entity, route, pipeline.agent(route.targetId()));
        EmbedAdmission.checkRoute(
                mapping.embeds(),
                mapping.keys(),
                route.allowedOperations(),
                parts.stream().anyMatch(part -> part.role() != Destination.Role.MIRROR));
        OutputRules.admit(parts, shape, table.uniqueIndexes());
        rules.checkReadable(mapper.usedColumns());
        if (!entity.snapshotOnly()) {
            rules.checkFollowable(
                    shape.keys().stream().map(RowShape.Field::column).toList());
            parts.forEach(part -> checkOldValues(part, route, shape));
        }
    }

    private void checkOldValues(Destination part, Route route, RowShape shape) {
        Mapping mapping = route.mapping();
        ColumnMapper mapper = new ColumnMapper(mapping, table.schema());
        if (part.settings().get(Setting.INCLUDE_BEFORE_IMAGE)) {
            rules.checkLogsOldRows(mapper.usedColumns());
        }
        if (part.isStream()
                && !Collections.disjoint(route.allowedOperations(), Set.of(Operation.UPDATE, Operation.DELETE))) {
            mapping.filter()
                    .ifPresent(filter -> rules.checkLogsOldValues(
                            mapper.inputs(filter).stream()
                                    .map(RowShape.Field::column)
                                    .toList(),
                            "A stream with a 'where' must tell when a row starts or stops matching"));
        }
        List<Column> invalidated = part.oldValuesNeeded(shape).stream()
                .flatMap(field -> mapper.sourcesOf(field).stream())
                .distinct()
                .toList();
        rules.checkLogsOldValues(invalidated, "An 'invalidate' output must know a row's old key");
    }
}
