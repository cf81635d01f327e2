package io.millrace.ui.orchestration;

import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.PipelineFiles;
import io.millrace.service.PipelineService;
import io.millrace.service.orchestration.Dispatcher;
import io.millrace.ui.Flash;
import io.millrace.ui.Htmx;
import jakarta.servlet.http.HttpServletResponse;
import org.springframework.http.ResponseEntity;
import org.springframework.stereotype.Component;

@Component
final class PipelineFrames {
    private final PipelineService pipelines;
    private final Dispatcher dispatcher;
    private final PipelineFiles files;

    PipelineFrames(PipelineService pipelines, Dispatcher dispatcher, PipelineFiles files) {
        this.pipelines = pipelines;
        this.dispatcher = dispatcher;
        this.files = files;
    }

    PipelineFrame of(String pipelineId) {
        Pipeline pipeline = pipelines.get(pipelineId);
        return new PipelineFrame(
                pipeline, dispatcher.waits(pipeline), files.originOf(pipelineId).orElse(null));
    }

    /** Loads the page again, with the news. */
    static ResponseEntity<Void> done(String path, String news, HttpServletResponse response) {
        Flash.success(response, news);
        return Htmx.redirect(path);
    }
}
