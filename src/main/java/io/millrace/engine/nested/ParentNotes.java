package io.millrace.engine.nested;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.primitives.Bytes;
import io.millrace.engine.route.NestedSchema;
import io.millrace.model.change.Column;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Mapping;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.RowNotes;
import java.util.List;
import java.util.Set;

/**
 * The notes that a copy writes on the rows of one embedded table, including rows that no document holds yet.
 *
 * @param read the columns that the notes are made of
 */
public record ParentNotes(String topic, TableSchema read, List<Column> key, List<Column> link) {
    /** Returns one for each of the embeds that need notes. */
    public static List<ParentNotes> of(Mapping mapping, NestedSchema nestedSchema) {
        return EmbedTree.of(mapping, nestedSchema).all().stream()
                .filter(EmbedNode::needsNotes)
                .map(ParentNotes::of)
                .toList();
    }

    private static ParentNotes of(EmbedNode node) {
        List<Column> key = node.key().columns(node.schema());
        List<Column> link = node.link().columns(node.schema());
        TableSchema read = node.schema()
                .withColumns(node.schema().columns().stream()
                        .filter(column -> key.contains(column) || link.contains(column))
                        .toList());
        return new ParentNotes(ParentNote.topic(node), read, key, link);
    }

    /** Returns a name for one note that no other note of the entity has. */
    static byte[] name(String topic, byte[] id) {
        return Bytes.concat((topic + ":").getBytes(UTF_8), id);
    }

    public Writer writer(RowNotes notes) {
        CellSelector keyCells = CellSelector.ofLogged(key, read);
        CellSelector linkCells = CellSelector.ofLogged(link, read);
        return (row, out) -> {
            byte[] id = CellSelector.id(keyCells.of(row));
            notes.set(id, new ParentNote(Position.START, Set.of(CellSelector.bytes(linkCells.of(row)))).toBytes(), out);
            return name(topic, id);
        };
    }

    @FunctionalInterface
    public interface Writer {
        /** Adds the command that writes the note on a row, and returns the note's name. */
        byte[] write(Row row, CommandBuffer out);
    }
}
