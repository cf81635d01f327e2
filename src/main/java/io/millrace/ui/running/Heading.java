package io.millrace.ui.running;

import io.millrace.model.pipeline.Pipeline;

/** What a page's header shows of a pipeline. */
public record Heading(String id, String name, String description) {
    static Heading of(Pipeline pipeline) {
        return new Heading(pipeline.id(), pipeline.name(), pipeline.description());
    }
}
