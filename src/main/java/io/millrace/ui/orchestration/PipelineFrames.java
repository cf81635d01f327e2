package io.millrace.ui.orchestration;

import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.PipelineFiles;
import io.millrace.service.PipelineService;
import io.millrace.service.StatusService;
import io.millrace.ui.Flash;
import io.millrace.ui.Htmx;
import jakarta.servlet.http.HttpServletResponse;
import org.springframework.http.ResponseEntity;
import org.springframework.stereotype.Component;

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

    /** Loads the page again, with the news. */
    static ResponseEntity<Void> done(String path, String news, HttpServletResponse response) {
        Flash.success(response, news);
        return Htmx.redirect(path);
    }
}
