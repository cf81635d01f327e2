package io.millrace.engine.route;

import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.ColumnTrace;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/**
 * Stores the column traces of deleted entities' exclusions. An excluded column may have been renamed, and an entity
 * that is added again with the old name in its exclusions must still keep that column out.
 */
@Component
public class RetiredExclusions {
    private final JdbcClient jdbc;

    public RetiredExclusions(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    /**
     * Stores the exclusions of the entities that a change deletes, and forgets those of the entities that it adds again,
     * whose own mappings now say what is excluded. It must be called in the transaction that makes the change.
     */
    void recordChange(Pipeline before, Pipeline after) {
        retire(before, idsOf(after));
        Set<String> earlier = idsOf(before);
        after.entities().stream()
                .filter(entity -> !earlier.contains(entity.id()))
                .forEach(entity -> jdbc.sql("DELETE FROM retired_exclusions WHERE table_name = ? AND entity_name = ?")
                        .params(placeOf(after, entity.table()), nameOf(after, entity))
                        .update());
    }

    private static String nameOf(Pipeline pipeline, Entity entity) {
        return pipeline.id() + "/" + entity.name();
    }

    private static Set<String> idsOf(Pipeline pipeline) {
        return pipeline.entities().stream().map(Entity::id).collect(Collectors.toSet());
    }

    private void retire(Pipeline before, Set<String> staying) {
        for (Entity entity : before.entities()) {
            for (Route route : staying.contains(entity.id()) ? List.<Route>of() : entity.routes()) {
                ColumnTrace trace = route.mapping().trace();
                if (!trace.excluded().isEmpty()) {
                    jdbc.sql(
                                    "INSERT INTO retired_exclusions (table_name, entity_name, names, trace) VALUES (?, ?, ?, ?)"
                                            + " ON CONFLICT (table_name, entity_name, names) DO UPDATE SET trace = excluded.trace")
                            .params(
                                    placeOf(before, entity.table()),
                                    nameOf(before, entity),
                                    new TreeSet<>(trace.excluded().keySet()).toString(),
                                    SyncStateTable.JSON.writeValueAsString(trace))
                            .update();
                }
            }
        }
    }

    public List<ColumnTrace> of(Pipeline pipeline, TableName table) {
        return jdbc.sql("SELECT trace FROM retired_exclusions WHERE table_name = ?")
                .param(placeOf(pipeline, table))
                .query((row, number) -> SyncStateTable.JSON.readValue(row.getString(1), ColumnTrace.class))
                .list();
    }

    /**
     * Identifies a table by database and name. The server's address is left out, because a database that has moved
     * keeps its columns.
     */
    private static String placeOf(Pipeline pipeline, TableName table) {
        return pipeline.source()
                        .map(Agent::credentials)
                        .map(Credentials::database)
                        .orElse("") + "/" + table;
    }
}
