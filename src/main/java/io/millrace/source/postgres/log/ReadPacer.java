package io.millrace.source.postgres.log;

import io.millrace.source.postgres.connection.PostgresSession;
import java.time.Duration;

/**
 * Says how long the reader of a backlog rests when it has drained its socket.
 *
 * <p>PostgreSQL sends each message by itself. To a reader that keeps up, each then travels in a packet of its own, which
 * costs the server twice as much as all its other work. While the reader rests, its receive window closes, and the
 * server's kernel joins the messages that follow. The rest must end before that kernel's buffer is full too.
 */
final class ReadPacer {
    /** Several receive windows, and less than a sender's buffer usually holds. */
    private static final long BYTES_TO_GATHER = 384 << 10;
    /** About what the server takes. */
    private static final long MICROS_PER_MESSAGE = 3;
    /** A rest adds at most a quarter to the delay that changes have already. */
    private static final long DELAY_TO_PAUSE_RATIO = 4;

    private static final long MIN_DELAY_MICROS = 2000;
    /** A slow disk delays live changes too. A server that is behind also sends this many messages without a pause. */
    private static final int MIN_BURST_MESSAGES = 64;

    private static final long MAX_BURST_GAP_MICROS = 100;

    private static final int RECEIVE_WINDOW_BYTES = 64 << 10;
    /** One window arrives in each round trip, which at this distance is still 130 MB a second. */
    private static final Duration NEAR_ROUND_TRIP = Duration.ofNanos(500_000);
    /** A busy machine makes some of them slow. */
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

    /** In microseconds. Call it only while behind; that ends until the next message. */
    long takePauseMicros() {
        long gathering = MICROS_PER_MESSAGE * BYTES_TO_GATHER / (bytes / messages);
        long pause = Math.min(gathering, delayMicros / DELAY_TO_PAUSE_RATIO);
        messages = 0;
        bytes = 0;
        delayMicros = 0;
        return pause;
    }
}
