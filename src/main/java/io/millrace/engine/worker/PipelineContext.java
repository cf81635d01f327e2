package io.millrace.engine.worker;

import io.millrace.engine.coverage.Coverage;
import io.millrace.engine.route.RetiredKeys;
import io.millrace.engine.route.SyncStateStore;
import io.millrace.journal.Journal;
import io.millrace.model.status.Notifier;
import io.millrace.source.Source;
import io.millrace.store.PipelineStore;
import io.millrace.transform.Transforms;
import java.nio.file.Path;

/**
 * The collaborators that all workers of one pipeline share.
 *
 * @param scratch a folder for temporary files
 */
public record PipelineContext(
        String pipelineId,
        String sourceId,
        Source source,
        Journal journal,
        SyncStateStore syncState,
        Coverage coverage,
        MemoryBudget memory,
        Notifier notifier,
        PipelineStore store,
        RetiredKeys retiredKeys,
        Transforms transforms,
        Path scratch) {

    /** Returns whether the source's log was ever opened, including by another replica, whose journal this one lacks. */
    public boolean hasOpenedLog() {
        return journal.head() != null || syncState.recall().isPresent();
    }

    public ProblemState newSourceErrorState() {
        return problemState(Notifier.Level.ERROR, sourceId, "", "Source");
    }

    public ProblemState newSourceWarningState() {
        return problemState(Notifier.Level.WARNING, sourceId, "", "Source");
    }

    public ProblemState problemState(Notifier.Level level, String agentId, String entityId, String label) {
        return new ProblemState(notifier, new Notifier.Subject(pipelineId, agentId, entityId), level, label);
    }
}
