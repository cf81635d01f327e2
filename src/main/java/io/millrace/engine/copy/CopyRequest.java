package io.millrace.engine.copy;

import io.millrace.engine.route.CopyPlan;
import io.millrace.engine.route.CopyRecord;
import io.millrace.engine.route.RoutePart;
import io.millrace.model.change.TableName;
import java.util.function.Consumer;

/**
 * A copy that waits for the {@link SnapshotWorker} to open a snapshot for it.
 *
 * @param onBegin stores the copy's record, on the job's thread and before the first batch
 */
public record CopyRequest(CopyPlan plan, BatchSink sink, Consumer<CopyRecord> onBegin) {
    CopyRequest withRoutePart(RoutePart next) {
        return new CopyRequest(plan.withRoutePart(next), sink, onBegin);
    }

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
