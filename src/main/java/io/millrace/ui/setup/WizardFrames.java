package io.millrace.ui.setup;

import io.millrace.model.pipeline.PipelineFiles;
import io.millrace.service.PipelineService;
import jakarta.servlet.http.HttpServletRequest;
import org.springframework.stereotype.Component;

/** Finds the {@link WizardFrame} of a request. */
@Component
final class WizardFrames {
    private final PipelineService pipelines;
    private final PipelineFiles files;
    private final HttpServletRequest request;

    /** @param request Spring's stand-in for the current one */
    WizardFrames(PipelineService pipelines, PipelineFiles files, HttpServletRequest request) {
        this.pipelines = pipelines;
        this.files = files;
        this.request = request;
    }

    WizardFrame of(String pipelineId, WizardFrame.Step step) {
        return new WizardFrame(
                pipelines.get(pipelineId),
                request.getRequestURI().startsWith("/ui/setup"),
                step,
                files.originOf(pipelineId).map(PipelineFiles.Origin::file).orElse(null));
    }
}
