package io.millrace.ui.setup;

import io.millrace.model.pipeline.PipelineFiles;
import io.millrace.service.Pipelines;
import jakarta.servlet.http.HttpServletRequest;
import org.springframework.stereotype.Component;

/** Finds the {@link Frame} of a request. */
@Component
final class Frames {
    private final Pipelines pipelines;
    private final PipelineFiles files;
    private final HttpServletRequest request;

    /** @param request Spring's stand-in for the current one */
    Frames(Pipelines pipelines, PipelineFiles files, HttpServletRequest request) {
        this.pipelines = pipelines;
        this.files = files;
        this.request = request;
    }

    Frame of(String pipelineId, Frame.Step step) {
        return new Frame(
                pipelines.get(pipelineId),
                request.getRequestURI().startsWith("/ui/setup"),
                step,
                files.originOf(pipelineId).map(PipelineFiles.Origin::file).orElse(null));
    }
}
