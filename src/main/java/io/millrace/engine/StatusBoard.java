package io.millrace.engine;

import io.millrace.model.pipeline.Pipeline;

/** What the pipelines are doing. */
public interface StatusBoard {
    /**
     * Covers every entity of the pipeline as given, also those that the workers have not heard of yet. The owner answers
     * from memory, and any other replica with what the owner last put in the store.
     */
    PipelineStatus status(Pipeline pipeline);
}
