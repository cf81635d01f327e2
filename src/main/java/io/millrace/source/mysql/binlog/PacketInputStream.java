package io.millrace.source.mysql.binlog;

import io.millrace.source.mysql.value.PackedValues;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;

/** Joins the payloads of packets into one stream, so that a message of any size can be skipped in constant memory. */
final class PacketInputStream extends InputStream {
    private static final int BUFFER_BYTES = 1 << 16;

    private final Buffer in;
    private final InputStream plain;
    private int left;

    /**
     * @param plain the socket's stream below TLS, which is needed because TLS reports only decrypted bytes as available
     */
    PacketInputStream(InputStream socket, InputStream plain) {
        in = new Buffer(socket);
        this.plain = plain;
    }

    /** Returns whether a read would not block. */
    boolean hasMore() throws IOException {
        return in.hasBuffered() || in.available() > 0 || plain.available() > 0;
    }

    byte[] restOfPacket() throws IOException {
        return BinlogEvent.readExactly(this, left);
    }

    @Override
    public int read() throws IOException {
        enterPacket();
        left--;
        return in.read();
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
        enterPacket();
        int count = in.read(into, offset, Math.min(length, left));
        if (count < 0) {
            throw new EOFException("the connection ended");
        }
        left -= count;
        return count;
    }

    /** A message that fills its last packet is followed by an empty one. */
    private void enterPacket() throws IOException {
        while (left == 0) {
            left = (int) PackedValues.littleEndian(BinlogEvent.readExactly(in, 4), 0, 3);
        }
    }

    private static final class Buffer extends BufferedInputStream {
        Buffer(InputStream in) {
            super(in, BUFFER_BYTES);
        }

        /** This check saves the system call that {@link #available()} would make for each event. */
        boolean hasBuffered() {
            return pos < count;
        }
    }
}
