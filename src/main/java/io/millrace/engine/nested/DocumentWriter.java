package io.millrace.engine.nested;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.change.Unreadable;
import io.millrace.model.pipeline.Embed;
import io.millrace.model.pipeline.Setting;
import io.millrace.redis.format.ValueWriter;
import io.millrace.util.Bytes;
import io.millrace.util.JsonStrings;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns a row into a document by adding one cell of JSON for each embed. It does no I/O, and is not thread-safe. */
final class DocumentWriter {
    /** The limit for all embedded fields of one document together. */
    static final int MAX_BYTES = 4 << 20;

    private static final Unreadable TOO_MUCH = new Unreadable(
            Unreadable.Cause.EMBEDS_TOO_MUCH,
            0,
            (MAX_BYTES >> 20) + " MB or " + EmbeddedRows.MAX_ROWS + " rows",
            List.of());

    private final EmbedTree tree;
    private final List<Members> members;

    /** Set if the document that is being written embeds an unreadable value. */
    private @Nullable Unreadable unreadable;

    DocumentWriter(EmbedTree tree, Setting.BinaryEncoding binary) {
        this.tree = tree;
        members = tree.all().stream().map(node -> Members.of(node, binary)).toList();
    }

    /**
     * Returns the document. Its embedded fields are marked as unreadable if they are too large together, or if one of
     * their values is unreadable.
     */
    Row write(Row root, EmbeddedRows embeddedRows) {
        if (embeddedRows.fullness() > 1) {
            return unreadable(root, TOO_MUCH);
        }
        Row.Builder document = new Row.Builder().copyAll(root);
        Bytes out = document.value();
        long limit = (long) out.size() + MAX_BYTES;
        unreadable = null;
        for (EmbedNode node : tree.top()) {
            if (node.embed().single() && embeddedRows.childrenOf(root, node).isEmpty()) {
                document.addNull();
            } else {
                writeField(node, root, embeddedRows, out, limit);
                document.endValue();
            }
        }
        Unreadable why = out.size() > limit ? TOO_MUCH : unreadable;
        return why == null ? document.build() : unreadable(root, why);
    }

    private Row unreadable(Row root, Unreadable why) {
        Row.Builder document = new Row.Builder().copyAll(root);
        tree.top().forEach(node -> document.addUnreadable(why));
        return document.build();
    }

    private void writeField(EmbedNode node, Row parent, EmbeddedRows embeddedRows, Bytes out, long limit) {
        List<Row> rows = embeddedRows.childrenOf(parent, node);
        if (node.embed().single() && rows.isEmpty()) {
            out.append("null");
        } else if (node.embed().single() && rows.size() > 1) {
            unreadable = new Unreadable(
                    Unreadable.Cause.EMBED_NOT_UNIQUE, 0, node.table().toString(), List.of());
        } else if (node.embed().single()) {
            writeObject(node, rows.get(0), embeddedRows, out, limit);
        } else {
            out.append('[');
            // The size is checked while writing, because rows that many parents share can make a document far larger
            // than the rows that were read.
            for (int i = 0; i < rows.size() && out.size() <= limit; i++) {
                writeObject(node, rows.get(i), embeddedRows, i == 0 ? out : out.append(','), limit);
            }
            out.append(']');
        }
    }

    private void writeObject(EmbedNode node, Row row, EmbeddedRows embeddedRows, Bytes out, long limit) {
        for (int cell = 0; cell < row.size(); cell++) {
            if (row.isUnreadable(cell)) {
                String column = node.schema().columns().get(cell).name();
                unreadable =
                        row.whyUnreadable(cell).in("the column '" + column + "' of an embedded row of " + node.table());
                return;
            }
        }
        Members object = members.get(node.number());
        int member = 0;
        for (ValueWriter value : object.values()) {
            value.json(row, out.append(object.openings().get(member++)));
        }
        for (EmbedNode child : node.children()) {
            writeField(child, row, embeddedRows, out.append(object.openings().get(member++)), limit);
        }
        out.append('}');
    }

    /**
     * Writes the members of one embed's JSON objects.
     *
     * @param openings the bytes before each column's value and then before each inner embed's value, such as
     *     {@code ,"name":}
     */
    private record Members(List<ValueWriter> values, List<byte[]> openings) {
        static Members of(EmbedNode node, Setting.BinaryEncoding binary) {
            List<RowShape.Field> fields = node.fields();
            List<byte[]> openings = new ArrayList<>();
            Stream.concat(
                            fields.stream().map(RowShape.Field::name),
                            node.embed().embeds().stream().map(Embed::name))
                    .forEach(name -> openings.add(
                            ((openings.isEmpty() ? "{" : ",") + JsonStrings.quote(name) + ":").getBytes(UTF_8)));
            return new Members(
                    fields.stream().map(field -> new ValueWriter(field, binary)).toList(), openings);
        }
    }
}
