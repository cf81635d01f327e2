package io.millrace.source.postgres.log;

import io.millrace.source.postgres.connection.PostgresSession;
import java.time.Duration;

/**
 * Decides how long the reader of a backlog pauses when it has drained its socket.
 *
 * <p>PostgreSQL sends each message separately. If the reader keeps up, each travels in its own packet, which costs the
 * server twice as much as all its other work. While the reader pauses, its receive window fills, and the server's
 * kernel coalesces the messages that follow. The pause must end before that kernel's buffer is full too.
 */
final class ReadPacer {
    /** This is several receive windows, but less than a sender's buffer usually holds. */
    private static final long BYTES_TO_GATHER = 384 << 10;
    /** The server takes about this long to produce a message. */
    private static final long MICROS_PER_MESSAGE = 3;
    /** A pause adds at most a quarter to the delay that changes already have. */
    private static final long DELAY_TO_PAUSE_RATIO = 4;

    private static final long MIN_DELAY_MICROS = 2000;
    /** Delay alone may come from a slow disk. A server with a backlog also sends this many messages in one burst. */
    private static final int MIN_BURST_MESSAGES = 64;

    private static final long MAX_BURST_GAP_MICROS = 100;

    private static final int RECEIVE_WINDOW_BYTES = 64 << 10;
    /** One window arrives in each round trip, so up to this latency a fixed window still allows 130 MB a second. */
    private static final Duration NEAR_ROUND_TRIP = Duration.ofNanos(500_000);
    /** Several round trips are timed, because a busy machine makes some of them slow. */
    private static final int ROUND_TRIPS = 8;

    private long messages;
    private long bytes;
    private long burstMessages;
    private long lastSentMicros;
    private long delayMicros;

    /** Fixes the receive window of a nearby server. The kernel would otherwise widen it until no pause could fill it. */
    static void limitReceiveWindow(PostgresSession replication) {
        for (int trip = 0; trip < ROUND_TRIPS; trip++) {
            long start = System.nanoTime();
            replication.execute("SHOW server_encoding");
            if (System.nanoTime() - start <= NEAR_ROUND_TRIP.toNanos()) {
                replication.setReceiveBufferSize(RECEIVE_WINDOW_BYTES);
                return;
            }
        }
    }

    /** Both times are by the server's clock. */
    void recordMessage(int messageBytes, long commitMicros, long sentMicros) {
        messages++;
        bytes += messageBytes;
        burstMessages = sentMicros - lastSentMicros < MAX_BURST_GAP_MICROS ? burstMessages + 1 : 1;
        lastSentMicros = sentMicros;
        delayMicros = sentMicros - commitMicros;
    }

    boolean isBehind() {
        return delayMicros >= MIN_DELAY_MICROS && burstMessages >= MIN_BURST_MESSAGES;
    }

    /** Call this only while {@link #isBehind}. That is then false until the next message. */
    long takePauseMicros() {
        long gathering = MICROS_PER_MESSAGE * BYTES_TO_GATHER / (bytes / messages);
        long pause = Math.min(gathering, delayMicros / DELAY_TO_PAUSE_RATIO);
        messages = 0;
        bytes = 0;
        delayMicros = 0;
        return pause;
    }
}
