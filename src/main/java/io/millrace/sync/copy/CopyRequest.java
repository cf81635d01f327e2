package io.millrace.sync.copy;

import io.millrace.change.TableName;
import io.millrace.sync.route.CopyOrder;

/** A copy that waits for its snapshot. */
public record CopyRequest(CopyOrder order, Outlet outlet) {
    TableName table() {
        return order.assignment().entity().table();
    }

    Feed feed() {
        return outlet.feed();
    }
}
