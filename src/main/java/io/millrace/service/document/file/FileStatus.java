package io.millrace.service.document.file;

import io.millrace.model.problem.Problem;
import org.jspecify.annotations.Nullable;

/**
 * The state of one pipeline file, as the replica that answers sees it.
 *
 * @param name the pipeline's name; empty if it cannot be told
 * @param pipelineId empty while there is no pipeline
 * @param problem why it is not applied
 */
public record FileStatus(
        String file,
        String name,
        String pipelineId,
        State state,
        @Nullable Problem problem) {
    public boolean needsAttention() {
        return state == State.FAILED || state == State.GONE;
    }

    public enum State {
        APPLIED,
        /** It is being applied, or waits for the replicas to agree. */
        PENDING,
        /** Its pipeline, if it has one, goes on as it was. */
        FAILED,
        /** No file has the pipeline any more. */
        GONE
    }
}
