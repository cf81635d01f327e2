package io.millrace.source.mysql.binlog;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import com.github.shyiko.mysql.binlog.network.ServerException;
import com.google.common.io.ByteStreams;
import io.millrace.source.mysql.connection.MysqlException;
import io.millrace.source.mysql.value.PackedValues;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.zip.CRC32;
import java.util.zip.InflaterInputStream;
import org.springframework.util.StreamUtils;

/**
 * One event of the binlog.
 *
 * @param body only the first part if the event is too large for the heap
 * @param size the length of the whole body
 * @param unread the bytes after {@code body} that are still on the connection
 * @param ignorable whether its header says that a reader which does not know its type may pass over it
 */
public record BinlogEvent(
        int type, long seconds, long serverId, ByteBuffer body, long size, InputStream unread, boolean ignorable) {
    public static final int QUERY = 2;
    public static final int FORMAT_DESCRIPTION = 15;
    public static final int XID = 16;
    public static final int EXECUTE_LOAD_QUERY = 18;
    public static final int TABLE_MAP = 19;
    public static final int ANONYMOUS_GTID = 34;
    public static final int XA_PREPARE = 38;
    public static final int COMPRESSED_TRANSACTION = 40;
    public static final int COMPRESSED_QUERY = 165;

    private static final int HEARTBEAT = 27;
    private static final int HEARTBEAT_V2 = 41;

    private static final int ROTATE = 4;
    private static final int HEADER_BYTES = 19;
    private static final int FLAGS_OFFSET = 17;
    private static final int IGNORABLE_FLAG = 0x80;
    private static final int OVERSIZED_PREFIX_BYTES = 1 << 16;
    private static final int CHECKSUM_BYTES = 4;
    private static final InputStream NOTHING = new ByteArrayInputStream(new byte[0]);

    /** @param hasChecksum whether each event ends in one; a format description always has room for it */
    static BinlogEvent read(InputStream in, boolean hasChecksum, int limit) throws IOException {
        byte[] header = readExactly(in, HEADER_BYTES);
        int type = header[4] & 0xff;
        int trailer = hasChecksum || type == FORMAT_DESCRIPTION ? CHECKSUM_BYTES : 0;
        long size = PackedValues.littleEndian(header, 9, 4) - HEADER_BYTES - trailer;
        byte[] body = readExactly(in, (int) (size > limit ? Math.min(size, OVERSIZED_PREFIX_BYTES) : size));
        InputStream unread = NOTHING;
        if (body.length == size) {
            byte[] checksum = readExactly(in, trailer);
            // The sender generates or rewrites these events, so they do not always follow the file's checksum setting.
            if (hasChecksum
                    && type != ROTATE
                    && type != FORMAT_DESCRIPTION
                    && type != HEARTBEAT
                    && type != HEARTBEAT_V2) {
                verifyChecksum(header, body, checksum);
            }
        } else {
            unread = ByteStreams.limit(in, size - body.length + trailer);
        }
        return new BinlogEvent(
                type,
                PackedValues.littleEndian(header, 0, 4),
                PackedValues.littleEndian(header, 5, 4),
                buffer(body),
                size,
                unread,
                (header[FLAGS_OFFSET] & IGNORABLE_FLAG) != 0);
    }

    public boolean isStatement() {
        return type == QUERY || type == COMPRESSED_QUERY || type == EXECUTE_LOAD_QUERY;
    }

    public boolean isHeartbeat() {
        return type == HEARTBEAT || type == HEARTBEAT_V2;
    }

    /** By default the server does not verify checksums when it sends events, and leaves that to each replica. */
    private static void verifyChecksum(byte[] header, byte[] body, byte[] checksum) throws IOException {
        CRC32 actual = new CRC32();
        actual.update(header);
        actual.update(body);
        if (actual.getValue() != PackedValues.littleEndian(checksum, 0, CHECKSUM_BYTES)) {
            // The server gives this same error when it finds the damage itself.
            throw new ServerException(
                    "An event of the binlog is damaged: its checksum is wrong.",
                    MysqlException.CANNOT_SEND_BINLOG,
                    "HY000");
        }
    }

    public boolean isWhole() {
        return body.limit() == size;
    }

    /** Streams the body from its position on, with the unread part. It is valid until the next event is read. */
    InputStream rest() {
        InputStream missing = ByteStreams.limit(unread, size - body.limit());
        // SequenceInputStream closes each stream at its end, but the connection must stay open.
        return new SequenceInputStream(streamOf(body), StreamUtils.nonClosing(missing));
    }

    /** Skips the unread part, so that the connection is at the next event. */
    void finish() throws IOException {
        if (!isWhole()) {
            ByteStreams.exhaust(unread);
        }
    }

    static long readLengthEncodedInt(ByteBuffer in) {
        int first = in.get() & 0xff;
        return first < 251 ? first : readInt(in, first == 252 ? 2 : first == 253 ? 3 : 8);
    }

    static long readInt(ByteBuffer in, int bytes) {
        long number = PackedValues.littleEndian(in.array(), in.arrayOffset() + in.position(), bytes);
        skip(in, bytes);
        return number;
    }

    static byte[] readBytes(ByteBuffer in, long length) {
        byte[] bytes = new byte[checkedLength(in, length)];
        in.get(bytes);
        return bytes;
    }

    static byte[] readLengthEncodedBytes(ByteBuffer in) {
        return readBytes(in, readLengthEncodedInt(in));
    }

    static void skip(ByteBuffer in, long bytes) {
        in.position(in.position() + checkedLength(in, bytes));
    }

    /** A damaged length must neither allocate a huge array nor move the position backwards. */
    private static int checkedLength(ByteBuffer in, long length) {
        return (int) Objects.checkIndex(length, in.remaining() + 1L);
    }

    static ByteBuffer buffer(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN);
    }

    /** Returns the uncompressed size of the rest of an event that MariaDB has compressed. */
    static long inflatedSize(ByteBuffer in) {
        return PackedValues.bigEndian(in.array(), in.arrayOffset() + in.position() + 1, in.get(in.position()) & 7);
    }

    static void skipInflatedSize(ByteBuffer in) {
        skip(in, 1 + (in.get(in.position()) & 7));
    }

    static byte[] inflate(ByteBuffer in, int atMost) throws IOException {
        int length = (int) Math.min(inflatedSize(in), atMost);
        skipInflatedSize(in);
        try (InputStream inflated = new InflaterInputStream(streamOf(in))) {
            return readExactly(inflated, length);
        }
    }

    static InputStream streamOf(ByteBuffer in) {
        return new ByteArrayInputStream(in.array(), in.arrayOffset() + in.position(), in.remaining());
    }

    static byte[] readExactly(InputStream in, int length) throws IOException {
        byte[] bytes = new byte[length];
        if (in.readNBytes(bytes, 0, length) < length) {
            throw new EOFException("the connection ended");
        }
        return bytes;
    }
}
