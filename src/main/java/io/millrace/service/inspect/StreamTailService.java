package io.millrace.service.inspect;

import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import io.millrace.model.problem.Refusal;
import io.millrace.model.status.StreamEntry;
import io.millrace.redis.Destination;
import io.millrace.redis.Target;
import io.millrace.service.EntityService;
import io.millrace.service.validation.ProbeConnections;
import io.millrace.store.PipelineStore;
import java.util.List;
import java.util.regex.Pattern;
import org.springframework.stereotype.Service;

/** Reads the newest entries of an entity's stream, on a connection of its own and in no consumer group. */
@Service
public final class StreamTailService {
    private static final int MAX_ENTRIES = 500;
    private static final Pattern ENTRY_ID = Pattern.compile("|\\d{1,19}-\\d{1,19}");

    private final PipelineStore store;
    private final ProbeConnections connections;

    StreamTailService(PipelineStore store, ProbeConnections connections) {
        this.store = store;
        this.connections = connections;
    }

    /** Returns the entity's routes to stream targets. */
    public static List<Route> streamsOf(Pipeline pipeline, Entity entity) {
        return entity.routes().stream()
                .filter(route -> pipeline.agent(route.targetId()).kind() == AgentKind.REDIS_STREAMS)
                .toList();
    }

    /** @param targetId empty for the entity's first stream */
    public static Route streamOf(Pipeline pipeline, Entity entity, String targetId) {
        return streamsOf(pipeline, entity).stream()
                .filter(each -> targetId.isEmpty() || each.targetId().equals(targetId))
                .findFirst()
                .orElseThrow(() -> Refusal.notFound(
                        Refusal.quote(entity.name()) + " writes no stream"
                                + (targetId.isEmpty() ? "." : " on that target."),
                        "Choose an entity that has a redis-streams target."));
    }

    /**
     * @param targetId as for {@link #streamOf}
     * @param after only entries with a later id; empty for any
     */
    public Tail newest(String pipelineId, String entityIdOrName, String targetId, String after, int limit) {
        if (limit < 1 || limit > MAX_ENTRIES) {
            throw Refusal.invalid("'limit' is " + limit + ".", "Give a number from 1 to " + MAX_ENTRIES + ".");
        }
        if (!ENTRY_ID.matcher(after).matches()) {
            throw Refusal.invalid(
                    "'after' cannot be " + Refusal.quote(after) + ".", "Give an entry's id, such as 1767225600000-0.");
        }
        Pipeline pipeline = store.get(pipelineId);
        Entity entity = EntityService.find(pipeline, entityIdOrName);
        Route route = streamOf(pipeline, entity, targetId);
        Destination stream = Destination.of(entity, route, pipeline.agent(route.targetId()), pipeline.variables());
        try (Target target = connections.target(pipelineId, pipeline.agent(route.targetId()))) {
            return new Tail(stream.streamKey(), target.newestEntries(stream, after, limit));
        }
    }

    /** @param entries newest first; fewer than asked for once they take a megabyte */
    public record Tail(String streamKey, List<StreamEntry> entries) {}
}
