package io.millrace.sync;

import java.util.List;

/** @param retainedBytes the log that the source keeps for this pipeline */
public record PipelineStatus(List<EntityStatus> entities, long journalBytes, long retainedBytes) {}
