package io.millrace.service;

import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.problem.Refusal;
import java.util.Set;
import org.springframework.stereotype.Service;

/** Sets {@code snapshotWriters} on many entities at once, which needs no word with any server. */
@Service
public final class SnapshotWritersSetter {
    private final PipelineEditor editor;

    SnapshotWritersSetter(PipelineEditor editor) {
        this.editor = editor;
    }

    public void set(String pipelineId, Set<String> entityIds, long writers) {
        if (Setting.SNAPSHOT_WRITERS.type().parse(Long.toString(writers)).isEmpty()) {
            throw Refusal.invalid("A copy cannot have " + writers + " writers.", "Give a number from 1 to 10.");
        }
        editor.edit(
                pipelineId,
                pipeline -> pipeline.withEntities(pipeline.entities().stream()
                        .map(entity -> entityIds.contains(entity.id())
                                ? entity.withRoutes(entity.routes().stream()
                                        .map(route -> with(pipeline, route, writers))
                                        .toList())
                                : entity)
                        .toList()));
    }

    private static Route with(Pipeline pipeline, Route route, long writers) {
        if (!pipeline.agent(route.targetId()).kind().settings().contains(Setting.SNAPSHOT_WRITERS)) {
            return route;
        }
        return new Route(
                route.targetId(),
                route.naming(),
                route.mapping(),
                route.allowedOperations(),
                route.settings().with(Setting.SNAPSHOT_WRITERS, writers),
                route.outputs());
    }
}
