package io.millrace.sync;

import io.millrace.pipeline.Pipeline;

/** What the pipelines are doing. */
public interface StatusBoard {
    /** Covers every entity of the pipeline as given, also those that the workers have not heard of yet. It does no I/O. */
    PipelineStatus status(Pipeline pipeline);
}
