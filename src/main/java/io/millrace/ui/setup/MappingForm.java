package io.millrace.ui.setup;

import io.millrace.model.change.Operation;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.KeyNaming;
import io.millrace.model.pipeline.Route;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.problem.Refusal;
import io.millrace.service.RouteEditor;
import io.millrace.service.inspect.RouteKeys;
import io.millrace.service.spec.ColumnSpec;
import io.millrace.service.spec.ContentSpec;
import io.millrace.service.spec.EntitySpec;
import io.millrace.service.spec.OutputSpec;
import io.millrace.service.spec.RouteSpec;
import io.millrace.service.spec.TableSelector;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The form that edits one route of an entity, both as it is shown and as it is sent.
 *
 * @param entity the entity's id; empty for a new one
 */
record MappingForm(
        String entity,
        String table,
        String target,
        String name,
        boolean snapshotOnly,
        @Nullable ColumnsForm columns,
        String scope,
        String collection,
        String prefix,
        String suffix,
        String separator,
        String where,
        List<FormValues.Pair> computed,
        List<OutputForm> outputs,
        List<Operation> operations,
        Map<String, String> settings) {

    static MappingForm of(Entity entity, Route route, ColumnsForm columns) {
        KeyNaming naming = route.naming();
        ContentSpec content = ContentSpec.of(route);
        return new MappingForm(
                entity.id(),
                TableSelector.written(entity.table()),
                route.targetId(),
                entity.name(),
                entity.snapshotOnly(),
                columns,
                naming.scope(),
                naming.collection(),
                naming.prefix(),
                naming.suffix(),
                naming.separator(),
                content.where(),
                FormValues.pairs(content.computed()),
                route.outputs().stream().map(OutputForm::of).toList(),
                List.copyOf(route.allowedOperations()),
                route.settings().texts());
    }

    RouteEditor.Revision toRevision() {
        if (columns == null || operations.isEmpty()) {
            throw Refusal.invalid(
                    "No " + (columns == null ? "column" : "operation") + " is ticked.", "Tick at least one.");
        }
        RouteSpec route = new RouteSpec(
                List.of(target),
                scope,
                collection,
                new RouteSpec.KeyMapping(prefix, suffix, separator, columns.keys()),
                columns.unchanged() ? ColumnSpec.ALL : columns.toSpec(),
                new ContentSpec(
                        where,
                        FormValues.map("computed value", computed),
                        outputs.stream()
                                .map(output -> OutputSpec.of(output.toOutput()))
                                .toList(),
                        List.of()),
                operations,
                FormValues.settings(settings));
        return new RouteEditor.Revision(
                EntitySpec.of(table, name.strip(), entity, snapshotOnly, List.of(route)), columns.unchanged());
    }

    List<String> keyExamples(Agent agent) {
        KeyNaming naming = new KeyNaming(scope, collection, prefix, suffix, separator);
        return RouteKeys.examples(
                name,
                agent,
                naming,
                new Settings(FormValues.settings(settings)),
                columns == null ? List.of() : columns.keys(),
                outputs.stream().map(OutputForm::toOutput).toList());
    }
}
