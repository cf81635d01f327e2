package io.millrace.ui.running;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.PipelineFiles;
import io.millrace.model.status.HoldReasons;
import io.millrace.model.status.PipelineStatus;
import io.millrace.ui.running.PipelineStates.PipelineState;
import java.util.List;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A pipeline at a glance.
 *
 * @param flow from its source to its targets, in words
 * @param origin null unless a file defines it
 * @param counts of its entities, the most urgent first
 */
public record PipelineSummary(
        String id,
        String name,
        String description,
        String flow,
        int entities,
        List<Count> counts,
        List<ProblemView> problems,
        Activity activity,
        String journal,
        String retainedLog,
        HoldReasons holdReasons,
        PipelineFiles.@Nullable Origin origin) {

    static PipelineSummary of(PipelineState state) {
        Pipeline pipeline = state.pipeline();
        PipelineStatus status = state.status();
        String targets =
                pipeline.targets().stream().map(Agent::label).distinct().collect(joining(", "));
        return new PipelineSummary(
                pipeline.id(),
                pipeline.name(),
                pipeline.description(),
                pipeline.source().map(Agent::label).orElse("No source") + " → "
                        + (targets.isEmpty() ? "no target" : targets),
                status.entities().size(),
                state.entities().stream()
                        .collect(groupingBy(EntityState::health, TreeMap::new, counting()))
                        .entrySet()
                        .stream()
                        .map(entry -> new Count(entry.getKey(), NumberFormats.count(entry.getValue())))
                        .toList(),
                ProblemView.of(status.entities()),
                Activity.ofEntities(status.entities()),
                NumberFormats.bytes(status.journalBytes()),
                NumberFormats.bytes(status.retainedBytes()),
                state.holdReasons(),
                state.origin());
    }

    public Health health() {
        return counts.isEmpty() ? Health.NEW : counts.get(0).health();
    }

    public record Count(Health health, String entities) {}
}
