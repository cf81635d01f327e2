package io.millrace.ui.setup;

import io.millrace.model.change.Column;
import io.millrace.model.change.Table;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Finding;
import io.millrace.service.inspect.TableSurvey;
import io.millrace.service.spec.TableSelector;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A line of the object browser.
 *
 * @param token names the table in a form or an address
 * @param note why it cannot be used, or what to know before it is
 */
record TableRow(String token, String name, String facts, boolean added, boolean usable, Checklist.@Nullable Item note) {
    static List<TableRow> all(Pipeline pipeline, List<TableSurvey.Entry> entries) {
        Set<TableName> added = pipeline.entities().stream().map(Entity::table).collect(Collectors.toSet());
        // What a preflight only warns of, a mirror gets over by itself.
        boolean streams = pipeline.targets().stream().anyMatch(target -> target.kind() == AgentKind.REDIS_STREAMS);
        return entries.stream()
                .map(entry -> of(entry, added.contains(entry.table().schema().name()), streams))
                .toList();
    }

    private static TableRow of(TableSurvey.Entry entry, boolean added, boolean warns) {
        TableSchema table = entry.table().schema();
        Finding.Outcome outcome = entry.finding().outcome();
        boolean failed = outcome == Finding.Outcome.FAILED;
        int columns = table.columns().size();
        String shape = table.columns().stream().anyMatch(Column::spreads)
                ? "documents"
                : columns + (columns == 1 ? " column" : " columns");
        String key = entry.key().stream().map(Column::name).collect(Collectors.joining(", "));
        return new TableRow(
                TableSelector.written(table.name()),
                table.name().toString(),
                shape + " · "
                        + (entry.table().kind() == Table.Kind.VIEW ? "view" : key.isEmpty() ? "no key" : "key " + key),
                added,
                !added && !failed,
                !added && (failed || (warns && outcome == Finding.Outcome.WARNING))
                        ? Checklist.Item.of(entry.finding())
                        : null);
    }
}
