package io.millrace.model.pipeline;

import io.millrace.model.problem.Refusal;
import java.util.Optional;

/** Says which pipelines a file defines. Only that file changes them; commands reach them like any other. */
public interface PipelineFiles {
    Optional<Origin> originOf(String pipelineId);

    /** Throws a problem of the kind {@code CONFLICT} if a file defines the pipeline. */
    default void requireEditable(String pipelineId) {
        originOf(pipelineId).ifPresent(origin -> {
            throw Refusal.conflict(
                    "The pipeline is defined by the file " + origin.file() + ", and takes only commands here.",
                    origin.gone() ? "Put the file back, or delete the pipeline." : "Change or remove the file.");
        });
    }

    /** As {@link #requireEditable}, unless the file is gone. */
    default void requireDeletable(String pipelineId) {
        if (originOf(pipelineId).filter(origin -> !origin.gone()).isPresent()) {
            requireEditable(pipelineId);
        }
    }

    /** @param gone whether no file has the pipeline any more */
    record Origin(String file, boolean gone) {}
}
