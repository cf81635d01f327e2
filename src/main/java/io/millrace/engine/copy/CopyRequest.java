package io.millrace.engine.copy;

import io.millrace.engine.route.CopyPlan;
import io.millrace.engine.route.CopyRecord;
import io.millrace.engine.route.RoutePart;
import io.millrace.model.change.TableName;
import io.millrace.redis.TargetSession;
import java.util.function.Consumer;

/**
 * A copy at a cut that waits for the {@link SnapshotWorker} to open a snapshot for it.
 *
 * @param session used only to create encoders, because only the delivery worker may send
 * @param onBegin stores the copy's record, on the job's thread and before the first batch
 */
public record CopyRequest(
        CopyPlan plan, TargetSession session, CopyBatchQueue batchQueue, Consumer<CopyRecord> onBegin) {
    CopyRequest withRoutePart(RoutePart next) {
        return new CopyRequest(plan.withRoutePart(next), session, batchQueue, onBegin);
    }

    RoutePart routePart() {
        return plan.routePart();
    }

    TableName table() {
        return routePart().entity().table();
    }
}
