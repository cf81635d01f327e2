package io.millrace.ui.running;

import io.millrace.engine.PipelineStatus;
import io.millrace.engine.StatusBoard;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.PipelineFiles;
import io.millrace.service.orchestration.Dispatcher;
import io.millrace.service.orchestration.GroupService;
import io.millrace.service.orchestration.HoldReasons;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Gathers what the services know of a pipeline. */
@Component
final class PipelineViews {
    private final StatusBoard board;
    private final Dispatcher dispatcher;
    private final GroupService groups;
    private final PipelineFiles files;

    PipelineViews(StatusBoard board, Dispatcher dispatcher, GroupService groups, PipelineFiles files) {
        this.board = board;
        this.dispatcher = dispatcher;
        this.groups = groups;
        this.files = files;
    }

    Situation of(Pipeline pipeline) {
        PipelineStatus status = board.status(pipeline);
        HoldReasons waits = dispatcher.waits(pipeline);
        return new Situation(
                pipeline,
                status,
                waits,
                files.originOf(pipeline.id()).orElse(null),
                EntityState.of(status.entities(), waits, groups.of(pipeline.id())));
    }

    /** @param origin null unless a file defines the pipeline */
    record Situation(
            Pipeline pipeline,
            PipelineStatus status,
            HoldReasons waits,
            PipelineFiles.@Nullable Origin origin,
            List<EntityState> entities) {}
}
