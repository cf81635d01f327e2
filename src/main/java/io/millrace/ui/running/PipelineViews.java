package io.millrace.ui.running;

import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.PipelineFiles;
import io.millrace.model.status.HoldReasons;
import io.millrace.model.status.PipelineStatus;
import io.millrace.service.StatusService;
import io.millrace.service.orchestration.GroupService;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Gathers what the services know of a pipeline. */
@Component
final class PipelineViews {
    private final StatusService statuses;
    private final GroupService groups;
    private final PipelineFiles files;

    PipelineViews(StatusService statuses, GroupService groups, PipelineFiles files) {
        this.statuses = statuses;
        this.groups = groups;
        this.files = files;
    }

    Situation of(Pipeline pipeline) {
        PipelineStatus status = statuses.status(pipeline);
        HoldReasons waits = statuses.holdReasons(pipeline);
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
