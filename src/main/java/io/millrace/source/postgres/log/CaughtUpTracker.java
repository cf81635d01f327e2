package io.millrace.source.postgres.log;

import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Tracks when the reader was last caught up with the source. A keepalive cannot show that, since it gives the sender's
 * position even in the middle of a backlog. So the end of the WAL is sampled, and a sample's time counts once the
 * reader has passed it.
 */
final class CaughtUpTracker {
    private static final int MAX_SAMPLES = 3600;

    private final Deque<Sample> pending = new ArrayDeque<>();
    private long clockOffset;
    private long caughtUpMillis;

    /** @param millis this machine's time just before the server was asked */
    synchronized void sample(long walEnd, long millis, long serverMillis) {
        clockOffset = millis - serverMillis;
        if (pending.size() == MAX_SAMPLES
                || (!pending.isEmpty() && pending.getLast().walEnd() == walEnd)) {
            pending.removeLast();
        }
        pending.add(new Sample(walEnd, millis));
    }

    /** @param lastCommitMillis the commit time of the last transaction read, by the server's clock; 0 if none was */
    synchronized long caughtUpAt(long lsn, long lastCommitMillis, long nowMillis) {
        while (!pending.isEmpty() && pending.getFirst().walEnd() <= lsn) {
            caughtUpMillis = Math.max(caughtUpMillis, pending.removeFirst().millis());
        }
        if (lastCommitMillis != 0) {
            caughtUpMillis = Math.max(caughtUpMillis, lastCommitMillis + clockOffset);
        }
        caughtUpMillis = Math.min(caughtUpMillis, nowMillis);
        return caughtUpMillis;
    }

    private record Sample(long walEnd, long millis) {}
}
