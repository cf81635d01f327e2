package io.millrace.ui.running;

import io.millrace.model.pipeline.Pipeline;

/** What a page's header shows of a pipeline. */
public record PipelineHeader(String id, String name, String description) {
    static PipelineHeader of(Pipeline pipeline) {
        return new PipelineHeader(pipeline.id(), pipeline.name(), pipeline.description());
    }
}
