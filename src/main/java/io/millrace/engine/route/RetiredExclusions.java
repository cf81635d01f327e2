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
     * Stores the exclusions of the entities that a change deletes. It must be called in the transaction that makes the
     * change.
     */
    void recordChange(Pipeline before, Pipeline after) {
        Set<String> staying = after.entities().stream().map(Entity::id).collect(Collectors.toSet());
        for (Entity entity : before.entities()) {
            for (Route route : staying.contains(entity.id()) ? List.<Route>of() : entity.routes()) {
                ColumnTrace trace = route.mapping().trace();
                if (!trace.excluded().isEmpty()) {
                    jdbc.sql("INSERT INTO retired_exclusions (table_name, names, trace) VALUES (?, ?, ?)"
                                    + " ON CONFLICT (table_name, names) DO UPDATE SET trace = excluded.trace")
                            .params(
                                    placeOf(before, entity.table()),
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
