package io.millrace.engine.copy;

import io.millrace.engine.route.CopyOrder;
import io.millrace.model.change.TableName;

/** A copy that waits for its snapshot. */
public record CopyRequest(CopyOrder order, Outlet outlet) {
    TableName table() {
        return order.assignment().entity().table();
    }

    Feed feed() {
        return outlet.feed();
    }
}
