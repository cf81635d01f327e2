package io.millrace.source.binlog.event;

import io.millrace.change.Operation;
import io.millrace.source.binlog.value.Storage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Walks through an event of rows. */
public final class Rows {
    /** An update whose JSON columns hold edits in place of values. */
    public static final int PARTIAL_UPDATE = 39;

    /** Each is the first of three types: for inserts, updates and deletes. */
    private static final int OLD = 23;

    private static final int NEW = 30;
    private static final int COMPRESSED_OLD = 166;
    private static final int COMPRESSED_NEW = 169;
    private static final List<Operation> OPERATIONS = List.of(Operation.INSERT, Operation.UPDATE, Operation.DELETE);

    private final Operation operation;
    private final Image before;
    private final Image after;
    private final long size;
    private final ByteBuffer in;

    /** Null for an event without rows. */
    public static @Nullable Operation operationOf(int type) {
        int first = firstOfKind(type);
        return type == PARTIAL_UPDATE ? Operation.UPDATE : first == 0 ? null : OPERATIONS.get(type - first);
    }

    /** @param limit above that {@link #size()} it has no rows to give */
    public Rows(Event event, List<Storage> columns, int limit) {
        int kind = firstOfKind(event.type());
        operation = OPERATIONS.get(event.type() - kind);
        ByteBuffer body = event.body();
        Event.skip(body, 8);
        if (kind == NEW || kind == COMPRESSED_NEW) {
            Event.skip(body, body.getChar() - Character.BYTES);
        }
        long bitmapBytes = (Event.packedNumber(body) + 7) / 8;
        BitSet first = BitSet.valueOf(Event.bytes(body, bitmapBytes));
        BitSet second = operation == Operation.UPDATE ? BitSet.valueOf(Event.bytes(body, bitmapBytes)) : first;
        before = new Image(columns, first);
        after = new Image(columns, second);
        boolean compressed = kind >= COMPRESSED_OLD;
        size = compressed ? Math.max(event.size(), Event.inflatedSize(body)) : event.size();
        try {
            in = size > limit ? ByteBuffer.allocate(0) : compressed ? Event.buffer(Event.inflate(body, limit)) : body;
        } catch (IOException damaged) {
            throw new UncheckedIOException(damaged);
        }
    }

    public long size() {
        return size;
    }

    /** Whether every column is there, which {@code binlog_row_image} can prevent. */
    public boolean isFull() {
        return before.isFull() && after.isFull();
    }

    /** Moves both images to the next row. */
    public boolean next() {
        if (!in.hasRemaining()) {
            return false;
        }
        if (operation != Operation.INSERT) {
            before.read(in);
        }
        if (operation != Operation.DELETE) {
            after.read(in);
        }
        return true;
    }

    public Image before() {
        return before;
    }

    public Image after() {
        return after;
    }

    private static int firstOfKind(int type) {
        return switch (type) {
            case OLD, OLD + 1, OLD + 2 -> OLD;
            case NEW, NEW + 1, NEW + 2 -> NEW;
            case COMPRESSED_OLD, COMPRESSED_OLD + 1, COMPRESSED_OLD + 2 -> COMPRESSED_OLD;
            case COMPRESSED_NEW, COMPRESSED_NEW + 1, COMPRESSED_NEW + 2 -> COMPRESSED_NEW;
            default -> 0;
        };
    }
}
