package io.millrace.pipeline;

import io.millrace.change.TableName;
import java.util.List;

/**
 * One source table and the ways in which it reaches Redis.
 *
 * @param snapshotOnly copied, and never followed; always true for a view
 */
public record Entity(String id, String name, TableName table, boolean snapshotOnly, List<Route> routes, Intent intent) {
    public Entity {
        routes = List.copyOf(routes);
    }

    public Entity withIntent(Intent next) {
        return new Entity(id, name, table, snapshotOnly, routes, next);
    }
}
