package io.millrace.target;

import io.millrace.pipeline.Agent;
import io.millrace.pipeline.AgentKind;
import io.millrace.pipeline.Entity;
import io.millrace.pipeline.Naming;
import io.millrace.pipeline.Route;
import io.millrace.pipeline.Settings;
import io.millrace.target.format.StreamKey;

/**
 * All that a target needs to know of one entity, but for its columns.
 *
 * @param settings the entity's over the agent's
 */
public record Destination(String entityId, String entityName, AgentKind kind, Naming naming, Settings settings) {
    public static Destination of(Entity entity, Route route, Agent target) {
        return new Destination(
                entity.id(),
                entity.name(),
                target.kind(),
                route.naming(),
                route.settings().over(target));
    }

    /** Whether writing a change twice shows, as in a stream. Otherwise Redis mirrors the table. */
    public boolean appends() {
        return kind == AgentKind.REDIS_STREAMS;
    }

    /** The stream that an appending entity writes. */
    public String streamKey() {
        return StreamKey.of(entityName, naming, settings);
    }
}
