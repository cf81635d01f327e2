package io.millrace.service.document;

import java.util.List;

/**
 * What a document changed or, in a dry run, would change. It holds no secret.
 *
 * @param pipelineId empty in a dry run that would create the pipeline
 * @param applied false in a dry run
 * @param changes none if the pipeline is as the document says
 * @param copies the tables that are copied because of it
 */
public record ApplyResult(
        String pipelineId,
        String name,
        boolean created,
        boolean applied,
        List<Difference> changes,
        List<Copy> copies,
        List<String> warnings) {

    /**
     * @param path such as {@code entities[public.orders].where}
     * @param before empty for what is added
     * @param after empty for what is removed
     */
    public record Difference(Kind kind, String path, String before, String after) {
        public enum Kind {
            ADDED,
            CHANGED,
            REMOVED
        }
    }

    public record Copy(String entity, String target, String reason) {}
}
