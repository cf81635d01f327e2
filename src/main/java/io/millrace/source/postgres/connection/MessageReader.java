package io.millrace.source.postgres.connection;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;

/**
 * Splits PostgreSQL's byte stream into messages (a type byte, a length, a body), in place in one buffer. A message is
 * consumed only once it is complete, so a read that times out loses nothing.
 */
@SuppressWarnings("ByteBufferBackingArray") // The buffers are allocated here, so their array offset is 0.
final class MessageReader {
    private static final int CAPACITY = 128 << 10;
    private static final int HEADER = 5;
    /** This many bytes of an oversized message are kept, which is enough to identify its table. */
    private static final int OVERSIZED_PREFIX = 64;

    private final InputStream in;
    private final InputStream wire;
    private final int limit;
    private final ByteBuffer standardBuffer = ByteBuffer.allocate(CAPACITY);

    private ByteBuffer buffer = standardBuffer;
    private int nextOffset;
    private int filled;
    private long toSkip;
    private long lastReadNanos = System.nanoTime();

    private byte type;
    private int length;

    /**
     * @param wire the socket's raw stream. Under TLS, newly arrived bytes are available there but not in {@code in}.
     */
    MessageReader(InputStream in, InputStream wire, int limit) {
        this.in = in;
        this.wire = wire;
        this.limit = Math.max(limit, OVERSIZED_PREFIX);
    }

    /** Returns false if no whole message has arrived. With {@code wait}, it first waits for the socket's timeout. */
    boolean next(boolean wait) throws IOException {
        buffer.clear();
        while (true) {
            int skipped = (int) Math.min(toSkip, filled - nextOffset);
            nextOffset += skipped;
            toSkip -= skipped;
            int needed = HEADER;
            if (filled - nextOffset >= HEADER) {
                length = buffer.getInt(nextOffset + 1) - Integer.BYTES;
                if (length < 0) {
                    throw new IOException("A message has a negative length");
                }
                needed += isOversized() ? OVERSIZED_PREFIX : length;
                if (filled - nextOffset >= needed) {
                    type = buffer.get(nextOffset);
                    toSkip = HEADER + (long) length - needed;
                    buffer.limit(nextOffset + needed).position(nextOffset + HEADER);
                    nextOffset += needed;
                    return true;
                }
            }
            if (!fill(needed, wait)) {
                return false;
            }
        }
    }

    byte type() {
        return type;
    }

    /** Returns the current message, which the caller may overwrite. It is valid until {@link #next} is called. */
    ByteBuffer body() {
        return buffer;
    }

    boolean isOversized() {
        return length > limit;
    }

    /** Streams an oversized message from the position of {@link #body()} on. The body is invalid afterwards. */
    InputStream rest(Duration timeout) {
        toSkip += buffer.remaining();
        nextOffset = buffer.position();
        buffer.clear();
        return new InputStream() {
            @Override
            public int read() throws IOException {
                byte[] one = new byte[1];
                return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
            }

            @Override
            public int read(byte[] into, int offset, int maxBytes) throws IOException {
                return readRest(into, offset, maxBytes, timeout);
            }
        };
    }

    private int readRest(byte[] into, int offset, int maxBytes, Duration timeout) throws IOException {
        if (toSkip == 0) {
            return maxBytes == 0 ? 0 : -1;
        }
        while (nextOffset == filled) {
            if (!fill(1, true)) {
                failIfSilentFor(timeout);
            }
        }
        int count = (int) Math.min(toSkip, Math.min(maxBytes, filled - nextOffset));
        buffer.get(nextOffset, into, offset, count);
        nextOffset += count;
        toSkip -= count;
        return count;
    }

    void failIfSilentFor(Duration timeout) throws SocketTimeoutException {
        if (!timeout.isZero() && System.nanoTime() - lastReadNanos > timeout.toNanos()) {
            throw new SocketTimeoutException("Nothing heard for " + timeout.toSeconds() + " seconds");
        }
    }

    private boolean fill(int needed, boolean wait) throws IOException {
        makeRoom(needed);
        if (!wait && wire.available() == 0 && in.available() == 0) {
            return false;
        }
        try {
            int read = in.read(buffer.array(), filled, buffer.capacity() - filled);
            if (read < 0) {
                throw new EOFException("The server closed the connection");
            }
            filled += read;
            lastReadNanos = System.nanoTime();
            return true;
        } catch (SocketTimeoutException nothingYet) {
            return false;
        }
    }

    /** A large message gets an array of exactly its size, which is released when the next message is read. */
    private void makeRoom(int needed) {
        ByteBuffer target = needed <= CAPACITY
                ? standardBuffer
                : needed == buffer.capacity() ? buffer : ByteBuffer.allocate(needed);
        if (nextOffset > 0 || target.array() != buffer.array()) {
            System.arraycopy(buffer.array(), nextOffset, target.array(), 0, filled - nextOffset);
            filled -= nextOffset;
            nextOffset = 0;
            buffer = target.clear();
        }
    }
}
