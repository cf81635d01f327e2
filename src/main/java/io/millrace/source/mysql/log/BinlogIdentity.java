package io.millrace.source.mysql.log;

import io.millrace.model.change.Position;
import org.jspecify.annotations.Nullable;

/**
 * Identifies the binlog that the positions of one history belong to. The component names are stored as JSON.
 *
 * <p>A transaction's number is the count of GTIDs up to it. A promoted replica gives the same numbers only as far as it
 * has the same transactions. If it lacks some, its own new transactions take their numbers and would be dropped as
 * repeats. To detect that, Millrace stores before it hands out a change that all transactions from number
 * {@code originSince} on came from {@code origin}. What is read again from another server must have that origin too.
 *
 * @param gtids the confirmed GTIDs, of which there are {@code count}
 * @param lastCut the GTID count at the latest copy's cut, which Redis may hold before the binlog is read that far
 */
record BinlogIdentity(
        int history, String server, String gtids, long count, String origin, long originSince, long lastCut) {
    static final BinlogIdentity NONE = new BinlogIdentity(0, "", "", 0, "", 0, 0);

    static Position after(int history, long number) {
        return new Position(history, number + 1, 0);
    }

    /** Returns the number of the last transaction that a reader at this position has begun. */
    static long lastBegun(Position position) {
        return position.isBetweenTransactions() ? position.commit() - 1 : position.commit();
    }

    Position confirmed() {
        return after(history, count);
    }

    /** The caller checks that the server has every confirmed GTID. {@code executed} counts all that it has. */
    boolean continuesOn(String otherServer, long executed, @Nullable Position read) {
        if (history == 0 || (read != null && read.history() > history)) {
            return false;
        }
        // A replica never shares its primary's server id, so this is an unrelated server whose GTIDs only look the
        // same.
        if (!server.equals(otherServer)
                && server.split(" ", -1)[0].equals(otherServer.split(" ", -1)[0])) {
            return false;
        }
        boolean readThisHistory = read != null && read.history() == history;
        long reached = read != null && readThisHistory ? Math.max(count, lastBegun(read)) : count;
        if (executed < Math.max(reached, lastCut)) {
            return false;
        }
        return server.equals(otherServer)
                || (readThisHistory && lastCut <= reached && (reached == count || originSince <= count + 1));
    }

    BinlogIdentity withServer(String next) {
        return new BinlogIdentity(history, next, gtids, count, origin, originSince, lastCut);
    }

    BinlogIdentity withConfirmed(String nextGtids, long nextCount) {
        return new BinlogIdentity(history, server, nextGtids, nextCount, origin, originSince, lastCut);
    }

    BinlogIdentity withOrigin(String next, long since) {
        return new BinlogIdentity(history, server, gtids, count, next, since, lastCut);
    }

    BinlogIdentity withCut(long cut) {
        return new BinlogIdentity(history, server, gtids, count, origin, originSince, Math.max(lastCut, cut));
    }

    /** No server can continue the result. It keeps the history's number, so that the next one is higher. */
    BinlogIdentity lost() {
        return new BinlogIdentity(history, "", gtids, count, "", Long.MAX_VALUE, Long.MAX_VALUE);
    }
}
