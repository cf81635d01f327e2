package io.millrace.engine.delivery;

import io.millrace.model.status.RouteStatus;

/** Counts what one route has delivered since this replica took the pipeline. The status and the metrics read it. */
final class DeliveryCounters {
    private long rowsOfThisCopy;
    private long estimatedRows;
    private long copyBeganMillis = System.currentTimeMillis();
    private boolean owesWork;
    private long copyMillis;
    private long lastChangeMillis;
    private long copiedRows;
    private long changes;
    private long bytes;
    private long rebuilds;
    private long latencyMillis;
    private long caughtUpAtMillis = System.currentTimeMillis();

    synchronized void copyBegins(boolean rebuild) {
        rowsOfThisCopy = 0;
        copyBeganMillis = System.currentTimeMillis();
        copyMillis = 0;
        rebuilds += rebuild ? 1 : 0;
    }

    /** Records that a copy goes on after so many rows, which an earlier run may have written. */
    synchronized void copyStandsAt(long rows) {
        rowsOfThisCopy = rows;
    }

    synchronized void expect(long rows) {
        estimatedRows = rows;
    }

    /** The lag grows while work is owed, however promptly the changes arrive. */
    synchronized void setOwesWork(boolean owes) {
        owesWork = owes;
    }

    synchronized void copied(long rows, long byteCount) {
        rowsOfThisCopy += rows;
        copiedRows += rows;
        bytes += byteCount;

        copyMillis = System.currentTimeMillis() - copyBeganMillis;
    }

    synchronized void delivered(long count, long byteCount, long lastCommitMillis) {
        long now = System.currentTimeMillis();
        changes += count;
        lastChangeMillis = now;
        bytes += byteCount;
        latencyMillis = Math.max(0, now - lastCommitMillis);
        caughtUpAt(Math.min(now, lastCommitMillis));
    }

    /** Records that Redis has everything that the source had committed at the given time. */
    synchronized void caughtUpAt(long millis) {
        caughtUpAtMillis = owesWork ? caughtUpAtMillis : Math.max(caughtUpAtMillis, millis);
    }

    synchronized long changes() {
        return changes;
    }

    synchronized long copyMillis() {
        return copyMillis;
    }

    synchronized long caughtUpAtMillis() {
        return caughtUpAtMillis;
    }

    synchronized RouteStatus.CopyProgress copyProgress() {
        return new RouteStatus.CopyProgress(rowsOfThisCopy, Math.max(estimatedRows, rowsOfThisCopy), copyMillis);
    }

    synchronized RouteStatus.Totals totals(long errors) {
        return new RouteStatus.Totals(copiedRows, changes, bytes, errors, rebuilds, latencyMillis, lastChangeMillis);
    }
}
