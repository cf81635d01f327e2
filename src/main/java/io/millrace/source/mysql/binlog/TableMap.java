package io.millrace.source.mysql.binlog;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.model.change.TableName;
import io.millrace.source.mysql.value.BinlogStorage;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A table map event, which says how the rows that follow it are stored.
 *
 * @param storage one for each column; empty if any has a type that is not known here
 * @param metadata what {@code binlog_row_metadata} adds
 */
public record TableMap(TableName table, List<BinlogStorage> storage, ByteBuffer metadata) {
    private static final int ID_BYTES = 6;

    /** Returns the table id, with which both a table map and its rows events begin. */
    public static long idIn(BinlogEvent event) {
        return BinlogEvent.readInt(event.body().duplicate(), ID_BYTES);
    }

    public static TableMap parse(BinlogEvent event) {
        ByteBuffer in = BinlogEvent.buffer(event.body().array());
        BinlogEvent.skip(in, ID_BYTES + 2);
        TableName table = new TableName(name(in), name(in));
        byte[] types = BinlogEvent.readLengthEncodedBytes(in);
        ByteBuffer parameters = BinlogEvent.buffer(BinlogEvent.readLengthEncodedBytes(in));
        BinlogEvent.skip(in, (types.length + 7) / 8);
        List<BinlogStorage> storage = new ArrayList<>();
        for (byte type : types) {
            Optional<BinlogStorage> column = BinlogStorage.read(type & 0xff, parameters);
            if (column.isEmpty()) {
                return new TableMap(table, List.of(), in);
            }
            storage.add(column.get());
        }
        return new TableMap(table, storage, in);
    }

    private static String name(ByteBuffer in) {
        String name = new String(BinlogEvent.readBytes(in, in.get() & 0xff), UTF_8);
        BinlogEvent.skip(in, 1);
        return name;
    }
}
