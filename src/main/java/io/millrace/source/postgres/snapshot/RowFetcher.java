package io.millrace.source.postgres.snapshot;

import io.millrace.change.Column;
import io.millrace.change.DataType;
import io.millrace.change.Row;
import io.millrace.change.TableSchema;
import io.millrace.change.Transaction;
import io.millrace.source.postgres.catalog.Description;
import io.millrace.source.postgres.catalog.DescriptionCache;
import io.millrace.source.postgres.catalog.Visibility;
import io.millrace.source.postgres.connection.CopyStream;
import io.millrace.source.postgres.connection.Server;
import io.millrace.source.postgres.connection.ServerException;
import io.millrace.source.postgres.connection.Session;
import io.millrace.source.postgres.connection.Sql;
import io.millrace.source.postgres.value.CopyText;
import io.millrace.source.postgres.value.InputText;
import io.millrace.source.postgres.value.PgType;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;

/** Reads rows by their keys, through {@code COPY}, so that their bytes are those of a snapshot. */
public final class RowFetcher {
    private static final Set<DataType> INTEGERS = EnumSet.of(DataType.SHORT, DataType.INT, DataType.LONG);
    private static final int GONE = -1;
    private static final int ENOUGH_BYTES = 4 << 20;

    private final Server server;
    private final int rowLimit;
    private final DescriptionCache tables = new DescriptionCache();

    public RowFetcher(Server server, int rowLimit) {
        this.server = server;
        this.rowLimit = rowLimit;
    }

    public List<Row> fetch(TableSchema schema, List<Integer> keyCells, List<Row> rows, Transaction seenUpTo) {
        if (keyCells.isEmpty()) {
            throw new IllegalArgumentException("Rows of " + schema.name() + " cannot be found without a key");
        }
        try {
            return rows.isEmpty()
                    ? List.of()
                    : server.read(session -> fetch(session, schema, keyCells, rows, seenUpTo));
        } catch (ServerException failure) {
            tables.forget(schema.name());
            throw failure;
        }
    }

    private List<Row> fetch(
            Session session, TableSchema schema, List<Integer> keyCells, List<Row> rows, Transaction seenUpTo) {
        if (!seenUpTo.id().isEmpty()) {
            Visibility.await(session, seenUpTo.id());
        }
        Description table = tables.require(session, schema.name());
        List<Integer> places = schema.columns().stream()
                .map(column -> place(table, column, schema.id()))
                .toList();
        List<Row> found = new ArrayList<>(Collections.nCopies(rows.size(), Row.NONE));
        if (keyCells.stream().anyMatch(cell -> places.get(cell) == GONE)) {
            return found;
        }
        CopyText text = new CopyText(places.stream()
                .map(place -> place == GONE ? PgType.UNKNOWN : table.types().get(place))
                .toList());
        CopyStream stream = session.stream(query(table, places, keyCells, rows), rowLimit);
        long bytes = 0;
        while (!stream.hasEnded()) {
            if (stream.next(true)) {
                stream.requireWhole(schema.name());
                ByteBuffer line = stream.data();
                bytes += line.remaining();
                int index = readIndex(line);
                found.set(index, text.read(line));
                if (bytes > ENOUGH_BYTES) {
                    // Hanging up is the only way to keep the rest from being sent.
                    session.close();
                    return found.subList(0, index + 1);
                }
            } else {
                stream.requireHeardWithin(Session.QUERY_PATIENCE);
            }
        }
        return found;
    }

    /** A column whose values no longer fit its old type counts as gone: a number must not turn out to be a word. */
    private static int place(Description table, Column column, long tableId) {
        int place = table.indexOf(column, tableId);
        if (place == GONE) {
            return GONE;
        }
        DataType now = table.types().get(place).dataType();
        boolean fits = now == column.type() || (INTEGERS.contains(now) && INTEGERS.contains(column.type()));
        return fits ? place : GONE;
    }

    private static String query(Description table, List<Integer> places, List<Integer> keyCells, List<Row> rows) {
        StringJoiner select = new StringJoiner(", ").add("k.column1");
        places.forEach(place -> select.add(place == GONE ? "NULL" : column(table, place)));
        StringJoiner keys = new StringJoiner(", ");
        for (int i = 0; i < rows.size(); i++) {
            Row row = rows.get(i);
            StringJoiner key = new StringJoiner(", ", "(", ")").add(String.valueOf(i));
            for (int cell : keyCells) {
                PgType type = table.types().get(places.get(cell));
                key.add((row.hasValue(cell) ? Sql.literal(InputText.of(type, row.text(cell))) : "NULL") + "::"
                        + type.cast());
            }
            keys.add(key.toString());
        }
        StringJoiner match = new StringJoiner(" AND ");
        for (int i = 0; i < keyCells.size(); i++) {
            int cell = keyCells.get(i);
            PgType type = table.types().get(places.get(cell));
            String stored = column(table, places.get(cell));
            String wanted = "k.column" + (i + 2);
            // A domain over an enum has no operator of its own; the cast costs nothing and keeps the index usable.
            String equal = stored + "::" + type.cast() + " " + type.equality() + " " + wanted;
            boolean nulls = rows.stream().anyMatch(row -> row.isNull(cell));
            match.add(nulls ? "(" + equal + " OR num_nulls(" + stored + ", " + wanted + ") = 2)" : equal);
        }
        return "COPY (SELECT " + select + " FROM (VALUES " + keys + ") AS k JOIN "
                + table.relation().from() + " AS t ON " + match + " ORDER BY k.column1) TO STDOUT";
    }

    private static String column(Description table, int place) {
        return "t." + Sql.identifier(table.attributes().get(place).name());
    }

    private static int readIndex(ByteBuffer line) {
        int index = 0;
        for (byte digit = line.get(); digit != '\t'; digit = line.get()) {
            index = index * 10 + digit - '0';
        }
        return index;
    }
}
