package io.millrace.engine.copy;

import io.millrace.engine.route.CopyPlan;
import io.millrace.engine.route.RoutePart;
import io.millrace.model.change.TableName;

/** A copy that waits for the {@link SnapshotWorker} to open a snapshot for it. */
public record CopyRequest(CopyPlan plan, BatchSink sink) {
    RoutePart routePart() {
        return plan.routePart();
    }

    TableName table() {
        return routePart().entity().table();
    }

    CopyBatchQueue batchQueue() {
        return sink.batchQueue();
    }
}
