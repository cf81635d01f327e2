package io.millrace.service;

import io.millrace.engine.Connectors;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.ProblemException;
import io.millrace.model.status.GroupLag;
import io.millrace.redis.Destination;
import io.millrace.redis.Target;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.stereotype.Component;

/**
 * Reads how far the streams' consumer groups are behind. It asks Redis only on demand, and on a thread and a connection
 * of its own, so that neither delivery nor the caller waits for an unreachable Redis.
 */
@Component
public class ConsumerLagService {
    private static final Duration FRESH = Duration.ofSeconds(5);
    /** A healthy Redis answers within this time. The answer of a slower one serves the next call. */
    private static final Duration GRACE = Duration.ofMillis(250);

    private final Connectors connectors;
    private final Executor threads;
    private Map<Key, Reading> readings = Map.of();

    ConsumerLagService(Connectors connectors) {
        this.connectors = connectors;
        SimpleAsyncTaskExecutor executor = new SimpleAsyncTaskExecutor("group-lags-");
        executor.setDaemon(true);
        this.threads = executor;
    }

    /** @param pipelines all that there are */
    public synchronized List<OfTarget> read(List<Pipeline> pipelines) {
        Map<Key, Reading> next = new HashMap<>();
        List<CompletableFuture<?>> begun = new ArrayList<>();
        for (Pipeline pipeline : pipelines) {
            for (Agent agent : pipeline.targets()) {
                if (agent.kind() == AgentKind.REDIS_STREAMS && agent.credentials() != null) {
                    Key key = new Key(pipeline.id(), agent.id());
                    Reading reading = readings.get(key);
                    if (reading == null || reading.isDue()) {
                        reading = new Reading(
                                System.nanoTime(),
                                reading == null ? List.of() : reading.latest(),
                                CompletableFuture.supplyAsync(() -> ask(pipeline, agent), threads));
                        begun.add(reading.answer);
                    }
                    next.put(key, reading);
                }
            }
        }
        readings = next;
        CompletableFuture.allOf(begun.toArray(CompletableFuture<?>[]::new))
                .handle((done, failure) -> true)
                .completeOnTimeout(false, GRACE.toMillis(), TimeUnit.MILLISECONDS)
                .join();
        List<OfTarget> lags = new ArrayList<>();
        for (Pipeline pipeline : pipelines) {
            for (Agent agent : pipeline.targets()) {
                Reading reading = next.get(new Key(pipeline.id(), agent.id()));
                if (reading != null) {
                    lags.add(new OfTarget(pipeline, agent.id(), reading.latest()));
                }
            }
        }
        return lags;
    }

    private List<GroupLag> ask(Pipeline pipeline, Agent agent) {
        List<String> streams = pipeline.entities().stream()
                .flatMap(
                        entity -> entity
                                .route(agent.id())
                                .map(route -> Destination.of(entity, route, agent, pipeline.variables()))
                                .stream())
                .map(Destination::streamKey)
                .distinct()
                .toList();
        try (Target target = connectors.target(pipeline.id(), agent)) {
            return streams.isEmpty() ? List.of() : target.groupLags(streams);
        } catch (ProblemException e) {
            // Delivery already reports what is wrong with Redis, and a missing value misleads less than a stale one.
            return List.of();
        }
    }

    public record OfTarget(Pipeline pipeline, String targetId, List<GroupLag> lags) {}

    private record Key(String pipelineId, String targetId) {}

    private record Reading(long begunNanos, List<GroupLag> previous, CompletableFuture<List<GroupLag>> answer) {
        boolean isDue() {
            return answer.isDone() && System.nanoTime() - begunNanos > FRESH.toNanos();
        }

        List<GroupLag> latest() {
            return answer.isCompletedExceptionally() ? List.of() : answer.getNow(previous);
        }
    }
}
