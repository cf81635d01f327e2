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

/** Gathers what the services know of a pipeline, for the pages that show it. */
@Component
final class PipelineStates {
    private final StatusService statuses;
    private final GroupService groups;
    private final PipelineFiles files;

    PipelineStates(StatusService statuses, GroupService groups, PipelineFiles files) {
        this.statuses = statuses;
        this.groups = groups;
        this.files = files;
    }

    PipelineState of(Pipeline pipeline) {
        PipelineStatus status = statuses.status(pipeline);
        HoldReasons holdReasons = statuses.holdReasons(pipeline);
        return new PipelineState(
                pipeline,
                status,
                holdReasons,
                files.originOf(pipeline.id()).orElse(null),
                EntityState.of(status.entities(), holdReasons, groups.of(pipeline.id())));
    }

    /** @param origin null unless a file defines the pipeline */
    record PipelineState(
            Pipeline pipeline,
            PipelineStatus status,
            HoldReasons holdReasons,
            PipelineFiles.@Nullable Origin origin,
            List<EntityState> entities) {}
}
