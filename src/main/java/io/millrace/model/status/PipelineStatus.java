package io.millrace.model.status;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * @param retainedBytes the log that the source keeps for this pipeline
 * @param owner the name of the replica that runs it; null while none does
 */
public record PipelineStatus(
        List<EntityStatus> entities,
        long journalBytes,
        long retainedBytes,
        @Nullable String owner) {}
