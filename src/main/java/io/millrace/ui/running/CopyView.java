package io.millrace.ui.running;

import io.millrace.model.status.RouteStatus;
import io.millrace.model.status.RouteStatus.CopyProgress;
import org.jspecify.annotations.Nullable;

/**
 * A copy under way.
 *
 * @param percent null while the table's size is not known, or the estimate has been passed
 */
public record CopyView(@Nullable Long percent, String rows, String pace) {
    static @Nullable CopyView of(RouteStatus route) {
        return route.state() == RouteStatus.State.SNAPSHOT ? of(route.copy()) : null;
    }

    static CopyView of(CopyProgress copy) {
        long done = copy.rowsCopied();
        if (done == 0) {
            return new CopyView(0L, "Waiting for the first rows", "");
        }
        long millis = Math.max(1, copy.millis());
        String rate = NumberFormats.count(Math.max(1, done * 1000 / millis)) + " rows/s";
        long left = copy.rowsEstimated() - done;
        if (left <= 0) {
            return new CopyView(null, NumberFormats.count(done) + " rows", rate);
        }
        return new CopyView(
                100 * done / copy.rowsEstimated(),
                NumberFormats.count(done) + " of about " + NumberFormats.count(copy.rowsEstimated()),
                rate + " · " + NumberFormats.duration(Math.max(1000, (long) ((double) left / done * millis)))
                        + " left");
    }
}
