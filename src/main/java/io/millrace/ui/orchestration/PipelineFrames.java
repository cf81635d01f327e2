package io.millrace.ui.orchestration;

import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.PipelineFiles;
import io.millrace.model.status.HoldReasons;
import io.millrace.service.PipelineService;
import io.millrace.service.StatusService;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Builds the {@link PipelineFrame} of a pipeline's pages for groups, chains and schedules. */
@Component
final class PipelineFrames {
    private final PipelineService pipelines;
    private final StatusService statuses;
    private final PipelineFiles files;

    PipelineFrames(PipelineService pipelines, StatusService statuses, PipelineFiles files) {
        this.pipelines = pipelines;
        this.statuses = statuses;
        this.files = files;
    }

    PipelineFrame of(String pipelineId) {
        Pipeline pipeline = pipelines.get(pipelineId);
        return new PipelineFrame(
                pipeline,
                statuses.holdReasons(pipeline),
                files.originOf(pipelineId).orElse(null));
    }

    /**
     * What those pages show around their content.
     *
     * @param origin the file that defines the pipeline, in which case the pages cannot edit it
     */
    record PipelineFrame(Pipeline pipeline, HoldReasons holdReasons, PipelineFiles.@Nullable Origin origin) {

        private static final int NAMES_SHOWN = 4;

        public String path() {
            return "/ui/pipelines/" + pipeline.id();
        }

        public boolean editable() {
            return origin == null && !pipeline.entities().isEmpty();
        }

        /** Lists the first few names, and says how many more there are. */
        static String listing(List<String> names) {
            return names.size() <= NAMES_SHOWN + 1
                    ? String.join(", ", names)
                    : String.join(", ", names.subList(0, NAMES_SHOWN)) + " and " + (names.size() - NAMES_SHOWN)
                            + " more";
        }

        String namesOf(Set<String> entityIds) {
            return listing(pipeline.entities().stream()
                    .filter(entity -> entityIds.contains(entity.id()))
                    .map(Entity::name)
                    .toList());
        }
    }
}
