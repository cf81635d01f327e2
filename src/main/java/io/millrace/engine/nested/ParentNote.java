package io.millrace.engine.nested;

import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The note that Redis keeps on one embedded row: the link of every parent whose document may still hold the row.
 *
 * @param since the note is valid only for changes after this position
 */
record ParentNote(Position since, Set<ByteBuffer> links) {

    /** Returns the topic of an embed's notes, which includes the version of this format. */
    static String topic(EmbedNode node) {
        return "p1." + node.number();
    }

    /** Returns null for a note that is missing or damaged. */
    static @Nullable ParentNote parse(byte[] bytes) {
        ByteBuffer in = ByteBuffer.wrap(bytes);
        try {
            Position since = Position.readFrom(in);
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
                Position.BYTES + links.stream().mapToInt(ByteBuffer::remaining).sum());
        since.writeTo(out);
        links.forEach(link -> out.put(link.duplicate()));
        return out.array();
    }
}
