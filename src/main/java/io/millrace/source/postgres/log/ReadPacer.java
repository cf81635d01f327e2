package io.millrace.source.postgres.log;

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

    private long messages;
    private long bytes;
    private long burstMessages;
    private long lastSentMicros;
    private long delayMicros;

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
