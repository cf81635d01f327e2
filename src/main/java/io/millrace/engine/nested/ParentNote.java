package io.millrace.engine.nested;

import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The note on one embedded row: the link of every parent whose document may still hold it.
 *
 * @param since it says so only to a reader of the log who has come at least this far
 */
record ParentNote(Position since, Set<ByteBuffer> links) {
    private static final int POSITION_BYTES = Integer.BYTES + 2 * Long.BYTES;

    /** The topic of an embed's notes, with the version of this format. */
    static String topic(EmbedNode node) {
        return "p1." + node.number();
    }

    /** Returns null for a note that is missing or damaged. */
    static @Nullable ParentNote parse(byte[] bytes) {
        ByteBuffer in = ByteBuffer.wrap(bytes);
        try {
            Position since = new Position(in.getInt(), in.getLong(), in.getLong());
            Set<ByteBuffer> links = new LinkedHashSet<>();
            while (in.hasRemaining()) {
                links.add(CellSelector.bytes(Row.readFrom(in)));
            }
            return new ParentNote(since, links);
        } catch (BufferUnderflowException | IllegalArgumentException damaged) {
            return null;
        }
    }

    byte[] toBytes() {
        ByteBuffer out = ByteBuffer.allocate(
                POSITION_BYTES + links.stream().mapToInt(ByteBuffer::remaining).sum());
        out.putInt(since.history()).putLong(since.commit()).putLong(since.ordinal());
        links.forEach(link -> out.put(link.duplicate()));
        return out.array();
    }
}
