package io.millrace.source.mysql.binlog;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;

/** Unpacks a compressed transaction one event at a time, because together its events may not fit the heap. */
final class CompressedTransaction implements AutoCloseable {
    private static final int END_OF_FIELDS = 0;
    private static final int ALGORITHM = 2;
    private static final int ZSTD = 0;

    private final BinlogEvent packed;
    private final InputStream events;

    CompressedTransaction(BinlogEvent packed) throws IOException {
        this.packed = packed;
        ByteBuffer body = packed.body();
        boolean compressed = true;
        for (long field = BinlogEvent.readLengthEncodedInt(body);
                field != END_OF_FIELDS;
                field = BinlogEvent.readLengthEncodedInt(body)) {
            byte[] value = BinlogEvent.readLengthEncodedBytes(body);
            if (field == ALGORITHM) {
                compressed = value[0] == ZSTD;
            }
        }
        InputStream payload = packed.rest();
        events = new BufferedInputStream(compressed ? new ZstdInputStreamNoFinalizer(payload) : payload);
    }

    boolean hasNext() throws IOException {
        events.mark(1);
        boolean more = events.read() >= 0;
        events.reset();
        return more;
    }

    BinlogEvent next(int limit) throws IOException {
        return BinlogEvent.read(events, false, limit);
    }

    @Override
    public void close() throws IOException {
        events.close();
        packed.finish();
    }
}
