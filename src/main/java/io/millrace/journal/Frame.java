package io.millrace.journal;

import io.millrace.model.change.Position;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/**
 * The header of one frame. A frame holds every wanted change in {@code (after, through]}, so a reader whose position is
 * before {@code after} knows that it has missed something.
 *
 * <pre>checksum:4  bodyLength:4  kind:1  after:20  through:20  body</pre>
 *
 * @param checksum CRC-32C of all that follows it, body included
 */
record Frame(int checksum, int bodyLength, byte kind, Position after, Position through) {
    static final byte SCHEMA = 'S';
    static final byte CHANGES = 'C';
    static final int HEADER_BYTES = 2 * Integer.BYTES + 1 + 2 * Position.BYTES;

    static Frame parse(byte[] header) {
        ByteBuffer in = ByteBuffer.wrap(header);
        return new Frame(in.getInt(), in.getInt(), in.get(), Position.readFrom(in), Position.readFrom(in));
    }

    /** Returns a buffer that has the header and room for the body. */
    static ByteBuffer begin(byte kind, Position after, Position through, int bodyLength) {
        ByteBuffer out = ByteBuffer.allocate(HEADER_BYTES + bodyLength);
        out.putInt(0).putInt(bodyLength).put(kind);
        after.writeTo(out);
        through.writeTo(out);
        return out;
    }

    @SuppressWarnings("ByteBufferBackingArray") // The buffer comes from begin(), which allocates its array.
    static byte[] seal(ByteBuffer frame) {
        CRC32C checksum = new CRC32C();
        checksum.update(frame.array(), Integer.BYTES, frame.capacity() - Integer.BYTES);
        return frame.putInt(0, (int) checksum.getValue()).array();
    }

    boolean isIntact(byte[] header, byte[] body) {
        CRC32C actual = new CRC32C();
        actual.update(header, Integer.BYTES, header.length - Integer.BYTES);
        actual.update(body);
        return (int) actual.getValue() == checksum;
    }
}
