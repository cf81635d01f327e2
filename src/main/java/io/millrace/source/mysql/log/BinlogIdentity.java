package io.millrace.source.mysql.log;

import io.millrace.model.change.Position;
import org.jspecify.annotations.Nullable;

/**
 * Which log the positions of a history belong to.
 *
 * <p>A transaction's number is the count of GTIDs up to it. A promoted replica gives the same numbers only as far as it
 * has the same transactions: where it lacks some, its own new ones take their numbers and would be dropped as repeats.
 * So it is stored, before a change is handed out, that all transactions from some number on had one origin. On another
 * server, what is read again must then have that origin too.
 *
 * @param gtids those that have been confirmed
 * @param count of those
 * @param lastCut the count of the latest copy, which Redis may hold although the log has not been read that far
 */
record BinlogIdentity(
        int history, String server, String gtids, long count, String origin, long originSince, long lastCut) {
    static final BinlogIdentity NONE = new BinlogIdentity(0, "", "", 0, "", 0, 0);

    /** Just after the transaction with that number. */
    static Position after(int history, long number) {
        return new Position(history, number + 1, 0);
    }

    /** The number of the last transaction that a reader at that position has begun. */
    static long lastBegun(Position position) {
        return position.isBetweenTransactions() ? position.commit() - 1 : position.commit();
    }

    Position confirmed() {
        return after(history, count);
    }

    /** Whether a server that has every confirmed transaction, and so many in all, may go on with this history. */
    boolean continuesOn(String otherServer, long executed, @Nullable Position read) {
        if (history == 0 || (read != null && read.history() > history)) {
            return false;
        }
        // A replica never shares its primary's id, so this is a stranger whose transactions merely have the same names.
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

    /** Keeps only what makes the next history a higher one. */
    BinlogIdentity lost() {
        return new BinlogIdentity(history, "", gtids, count, "", Long.MAX_VALUE, Long.MAX_VALUE);
    }
}
