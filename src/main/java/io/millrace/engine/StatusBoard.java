package io.millrace.engine;

import static io.millrace.model.problem.Fix.action;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.millrace.engine.replica.PipelinePlacement;
import io.millrace.engine.replica.PipelineRunStore;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Action;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.OngoingProblem;
import io.millrace.model.problem.Problem;
import io.millrace.model.status.EntityStatus;
import io.millrace.model.status.PipelineStatus;
import io.millrace.store.Lease;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.springframework.stereotype.Component;
import tools.jackson.databind.json.JsonMapper;

/**
 * Provides the status of any pipeline. The owning replica answers from memory, and publishes its answer in the store
 * for the other replicas.
 */
@Component
public class StatusBoard {
    /** A pipeline without an owner shows an error after this time. An ordinary hand-over takes less. */
    private static final Duration VACANCY_GRACE = Duration.ofSeconds(5);

    private static final Duration MIN_PAUSE = Duration.ofMillis(900);

    /**
     * The pause between two publications grows with the pipeline, so that the status of thousands of entities takes
     * only a small share of a core.
     */
    private static final Duration PAUSE_PER_ENTITY = Duration.ofMillis(1);

    private static final JsonMapper JSON = JsonMapper.shared();

    private final PipelineRunners runners;
    private final PipelinePlacement placement;
    private final PipelineRunStore runs;
    private final Cache<String, Read> read =
            Caffeine.newBuilder().expireAfterAccess(Duration.ofMinutes(5)).build();
    private final Map<String, Written> written = new HashMap<>();

    StatusBoard(PipelineRunners runners, PipelinePlacement placement, PipelineRunStore runs) {
        this.runners = runners;
        this.placement = placement;
        this.runs = runs;
    }

    /**
     * Returns a status for every entity of the given pipeline, including those that the workers have not seen yet. The
     * owner answers from memory, and any other replica with what the owner last published.
     */
    public PipelineStatus status(Pipeline pipeline) {
        String owner = placement.ownerOf(pipeline.id());
        if (placement.owns(pipeline.id())) {
            return runners.status(pipeline, owner);
        }
        OngoingProblem vacancy = placement
                .vacantSince(pipeline.id())
                .filter(since -> since.plus(VACANCY_GRACE).isBefore(Instant.now()))
                .map(StatusBoard::noOwner)
                .orElse(null);
        PublishedStatus published = readPublished(pipeline.id());
        return new PipelineStatus(
                EntityStatus.of(
                        pipeline,
                        vacancy == null
                                ? published::status
                                : (entity, route) -> RouteStatuses.idle(entity, route, vacancy)),
                published.journalBytes(),
                published.retainedBytes(),
                owner);
    }

    /** Stores the status if that is due and it has changed. Only the scheduler's thread calls this. */
    void publish(Pipeline pipeline, Lease lease) {
        Written last = written.get(pipeline.id());
        long begun = System.nanoTime();
        if (last != null && begun - last.dueNanos() < 0 && last.pipeline().equals(pipeline)) {
            return;
        }
        PublishedStatus published = PublishedStatus.of(runners.status(pipeline, null));
        if (last == null || !last.published().equals(published)) {
            runs.publish(pipeline.id(), PublishedStatus.FORMAT, JSON.writeValueAsString(published), lease);
        }
        long pause = Math.max(MIN_PAUSE.toNanos(), pipeline.entities().size() * PAUSE_PER_ENTITY.toNanos());
        written.put(pipeline.id(), new Written(pipeline, published, begun + pause));
    }

    /** Forgets what was published for a pipeline that this replica no longer owns. */
    void forget(String pipelineId) {
        written.remove(pipelineId);
    }

    private PublishedStatus readPublished(String pipelineId) {
        Read known = Objects.requireNonNullElse(read.getIfPresent(pipelineId), new Read("", PublishedStatus.NONE));
        Read latest = runs.statusSince(pipelineId, PublishedStatus.FORMAT, known.stamp())
                .map(stored -> new Read(stored.stamp(), JSON.readValue(stored.status(), PublishedStatus.class)))
                .orElse(known);
        read.put(pipelineId, latest);
        return latest.published();
    }

    private static OngoingProblem noOwner(Instant since) {
        return new OngoingProblem(
                new Problem(
                        Problem.Code.INTERNAL,
                        "No replica runs this pipeline.",
                        Fix.of(
                                "One takes it by itself. If none does, {} to see which are alive; their logs say why.",
                                action(Action.LIST_REPLICAS))),
                since.toEpochMilli());
    }

    private record Read(String stamp, PublishedStatus published) {}

    private record Written(Pipeline pipeline, PublishedStatus published, long dueNanos) {}
}
