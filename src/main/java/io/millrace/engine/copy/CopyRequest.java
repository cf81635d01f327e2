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

    /** Returns whether the copy is the rest of an interrupted one. */
    boolean resumes() {
        CopyRecord previous = plan.previous();
        return previous != null && previous.copyId() == plan.copyId();
    }

    /** Returns whether the copy takes the place of one that did not finish. */
    boolean followsUnfinished() {
        CopyRecord previous = plan.previous();
        return previous != null && !previous.isFinished();
    }

    RoutePart routePart() {
        return plan.routePart();
    }

    TableName table() {
        return routePart().entity().table();
    }
}
