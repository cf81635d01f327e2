package io.millrace.engine.copy;

import io.millrace.engine.route.CopyPlan;
import io.millrace.model.change.TableName;

/** A copy that waits for the {@link SnapshotWorker} to open a snapshot for it. */
public record CopyRequest(CopyPlan plan, BatchSink sink) {
    TableName table() {
        return plan.routePart().entity().table();
    }

    CopyBatchQueue batchQueue() {
        return sink.batchQueue();
    }
}
