package io.millrace.model.pipeline;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.millrace.model.change.Column;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import java.util.List;
import java.util.Optional;

/**
 * One source table and the ways in which it reaches Redis.
 *
 * @param alias the id that a client made up for it, or empty. It only serves to find the entity: if it were the real
 *     id, an entity that is deleted and sent again could inherit its former position.
 * @param snapshotOnly copied, and never followed; always true for a view
 * @param savedColumns the table's columns when the entity was saved, so that it can be shown while the source is away
 */
public record Entity(
        String id,
        String alias,
        String name,
        TableName table,
        boolean snapshotOnly,
        List<Route> routes,
        @JsonProperty("intent") DesiredState desiredState,
        List<SavedColumn> savedColumns) {
    public Entity {
        routes = List.copyOf(routes);
        savedColumns = List.copyOf(savedColumns);
    }

    public Entity(
            String id,
            String name,
            TableName table,
            boolean snapshotOnly,
            List<Route> routes,
            DesiredState desiredState) {
        this(id, "", name, table, snapshotOnly, routes, desiredState, List.of());
    }

    public Entity withDesiredState(DesiredState next) {
        return new Entity(id, alias, name, table, snapshotOnly, routes, next, savedColumns);
    }

    public Entity withRoutes(List<Route> next) {
        return new Entity(id, alias, name, table, snapshotOnly, next, desiredState, savedColumns);
    }

    /** Returns the table as it was when the entity was saved with that mapping. */
    public TableSchema savedTable(Mapping mapping) {
        return new TableSchema(
                table,
                mapping.tableId(),
                savedColumns.stream().map(SavedColumn::column).toList());
    }

    public boolean hasDefaultName() {
        return name.equals(table.toString());
    }

    public Optional<Route> route(String targetId) {
        return routes.stream()
                .filter(route -> route.targetId().equals(targetId))
                .findFirst();
    }

    public record SavedColumn(Column column, boolean nullable) {}
}
