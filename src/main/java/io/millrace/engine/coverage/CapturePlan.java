package io.millrace.engine.coverage;

import io.millrace.engine.route.RouteDefinition;
import io.millrace.engine.route.RoutePart;
import io.millrace.model.change.Column;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Embed;
import io.millrace.model.pipeline.Mapping;
import io.millrace.source.ChangeLog;
import io.millrace.transform.ColumnMapper;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The tables and columns that the journal must carry. A column, or a document's field, that no entity uses never
 * reaches the journal.
 *
 * @param followers the routes that need nothing but the log to follow their table
 * @param mayTakeOver whether one of the followers could resume another tool's slot: it was started without a copy, and
 *     was not told to skip to now
 */
public record CapturePlan(
        Map<TableName, Set<Mapping>> mappings, Map<RoutePart.Key, RouteDefinition> followers, boolean mayTakeOver)
        implements ChangeLog.Interest {
    public static CapturePlan of(Collection<RoutePart> started) {
        Map<TableName, Set<Mapping>> mappings = new HashMap<>();
        Map<RoutePart.Key, RouteDefinition> followers = new HashMap<>();
        boolean mayTakeOver = false;
        for (RoutePart routePart : started) {
            if (!routePart.entity().snapshotOnly() && !routePart.embeds()) {
                followers.put(routePart.key(), routePart.routeDefinition());
                mayTakeOver |= !routePart.desiredState().withCopy()
                        && routePart.desiredState().request() == 0;
            }
            if (!routePart.entity().snapshotOnly()) {
                mappings.computeIfAbsent(routePart.entity().table(), table -> new HashSet<>())
                        .add(routePart.route().mapping());
                for (Embed embed : Embed.flatten(routePart.route().mapping().embeds())) {
                    mappings.computeIfAbsent(embed.table(), table -> new HashSet<>())
                            .add(embed.logged());
                }
            }
        }
        return new CapturePlan(mappings, followers, mayTakeOver);
    }

    public Set<TableName> tables() {
        return mappings.keySet();
    }

    /**
     * Keeps the columns that some entity uses. A column that may be an excluded one under a new name is still captured
     * if another entity, a key or an expression reads it.
     */
    @Override
    public TableSchema narrow(TableSchema table) {
        TableSchema narrowed = table.withColumns(columnsOf(table));
        boolean hidesDoubt = mappings.getOrDefault(table.name(), Set.of()).stream()
                .anyMatch(mapping -> mapping.trace().at(table).doubtsColumnOf(narrowed));
        return hidesDoubt ? narrowed.withDoubtfulNames() : narrowed;
    }

    @Override
    public boolean isKeyedBy(TableSchema table, List<Column> columns) {
        return mappings.getOrDefault(table.name(), Set.of()).stream()
                .anyMatch(mapping -> columns.stream()
                        .allMatch(column -> mapping.keys().stream()
                                .anyMatch(key ->
                                        key.id() == column.id() || key.name().equals(column.name()))));
    }

    @Override
    public List<Column> columnsOf(TableSchema table) {
        return ColumnMapper.narrowWithMembers(table, mappings.getOrDefault(table.name(), Set.of()))
                .columns();
    }
}
