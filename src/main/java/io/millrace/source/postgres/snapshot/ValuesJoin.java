package io.millrace.source.postgres.snapshot;

import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowLimit;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Embed;
import io.millrace.model.problem.Problem;
import io.millrace.source.RowFinder.RowQuery;
import io.millrace.source.Source;
import io.millrace.source.postgres.catalog.PostgresTable;
import io.millrace.source.postgres.connection.CopyStream;
import io.millrace.source.postgres.connection.PostgresQuoting;
import io.millrace.source.postgres.connection.PostgresSession;
import io.millrace.source.postgres.value.CellReader;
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
import java.util.function.ObjIntConsumer;
import java.util.stream.IntStream;

/**
 * Joins a list of values with a table in one {@code COPY}, so that the rows have the same bytes as in a copy. Each line
 * starts with the index of the values that it matches.
 */
final class ValuesJoin {
    private static final Set<DataType> INTEGERS = EnumSet.of(DataType.SHORT, DataType.INT, DataType.LONG);
    private static final int GONE = -1;

    private final PostgresSession session;
    private final PostgresTable table;
    private final TableSchema schema;
    private final int rowLimit;
    private final CopyText text;

    /** @param schema the columns to read, which may since have been altered or dropped */
    ValuesJoin(PostgresSession session, PostgresTable table, TableSchema schema, int rowLimit) {
        this.session = session;
        this.table = table;
        this.schema = schema;
        this.rowLimit = rowLimit;
        text = new CopyText(
                schema.columns().stream()
                        .map(column -> has(column) ? type(column) : PgType.UNKNOWN)
                        .toList(),
                new CellReader(session.encoding(), new RowLimit(rowLimit)));
    }

    /** Returns the present row for each key, or only for the first ones if they add up to {@link Source#FETCH_BYTES}. */
    List<Row> fetch(List<Integer> keyCells, List<Row> rows) {
        List<Column> key = keyCells.stream().map(schema.columns()::get).toList();
        List<Row> found = new ArrayList<>(Collections.nCopies(rows.size(), Row.NONE));
        if (!key.stream().allMatch(this::has)) {
            return found;
        }
        CopyStream stream = copy(statement(key, keyCells, rows, "ORDER BY k.column1"));
        long bytes = 0;
        while (stream.awaitNext()) {
            bytes += stream.isOversized() ? rowLimit : stream.data().remaining();
            int index = readIndex(stream.data());
            found.set(index, text.read(stream));
            if (bytes >= Source.FETCH_BYTES) {
                // Closing the connection is the only way to keep the rest from being sent.
                session.close();
                return found.subList(0, index + 1);
            }
        }
        return found;
    }

    void find(RowQuery lookup, List<Row> values, ObjIntConsumer<Row> found) {
        if (values.isEmpty()) {
            return;
        }
        lookup.by().forEach(this::require);
        StringJoiner order = new StringJoiner(", ", "ORDER BY ", " ").setEmptyValue("");
        for (Embed.Order each : lookup.order()) {
            require(each.column());
            order.add(name(each.column()) + (each.descending() ? " DESC" : ""));
        }
        List<Integer> cells = IntStream.range(0, lookup.by().size()).boxed().toList();
        CopyStream stream = copy(statement(lookup.by(), cells, values, order + "LIMIT " + lookup.limit()));
        while (stream.awaitNext()) {
            int index = readIndex(stream.data());
            found.accept(text.read(stream), index);
        }
    }

    private CopyStream copy(String query) {
        return session.lockAndCopy(table.relation().fromClause(), query, rowLimit);
    }

    private void require(Column column) {
        if (!has(column)) {
            throw new Problem(
                            Problem.Code.SOURCE_TABLE,
                            "Rows of " + schema.name() + " are found or sorted by the column '" + column.name()
                                    + "', which is gone or has another type.",
                            "If this does not clear by itself, save the entity again with columns that fit.")
                    .exception();
        }
    }

    private boolean has(Column column) {
        return indexOf(column) != GONE;
    }

    private String name(Column column) {
        return "t."
                + PostgresQuoting.identifier(
                        table.attributes().get(indexOf(column)).name());
    }

    /**
     * @param cells for each column of {@code by}, the cell that holds its value in each row of {@code values}
     * @param tail the clauses after the join, in which {@code k.column1} is the index of the values
     */
    private String statement(List<Column> by, List<Integer> cells, List<Row> values, String tail) {
        StringJoiner select = new StringJoiner(", ").add("k.column1");
        schema.columns().forEach(column -> select.add(has(column) ? name(column) : "NULL"));
        List<PgType> types = by.stream().map(this::type).toList();

        StringJoiner list = new StringJoiner(", ");
        for (int i = 0; i < values.size(); i++) {
            Row row = values.get(i);
            StringJoiner item = new StringJoiner(", ", "(", ")").add(String.valueOf(i));
            for (int column = 0; column < by.size(); column++) {
                item.add(literal(types.get(column), row, cells.get(column)));
            }
            list.add(item.toString());
        }

        StringJoiner match = new StringJoiner(" AND ");
        for (int column = 0; column < by.size(); column++) {
            int cell = cells.get(column);
            PgType type = types.get(column);
            String stored = name(by.get(column));
            String wanted = "k.column" + (column + 2);
            // A domain over an enum has no operator of its own; the cast costs nothing and keeps the index usable.
            String equal = stored + "::" + type.cast() + " " + type.equality() + " " + wanted;
            boolean nulls = values.stream().anyMatch(row -> row.isNull(cell));
            match.add(nulls ? "(" + equal + " OR num_nulls(" + stored + ", " + wanted + ") = 2)" : equal);
        }
        return "SELECT " + select + " FROM (VALUES " + list + ") AS k JOIN "
                + table.relation().fromClause() + " AS t ON " + match + " " + tail;
    }

    /** Consumes the line's first field, which leaves the buffer at the start of the row. */
    private static int readIndex(ByteBuffer line) {
        int index = 0;
        for (byte digit = line.get(); digit != '\t'; digit = line.get()) {
            index = index * 10 + digit - '0';
        }
        return index;
    }

    private static String literal(PgType type, Row row, int cell) {
        // The value may come from a wider column. It then matches nothing, which is no reason to fail.
        boolean narrow = type.dataType() == DataType.SHORT || type.dataType() == DataType.INT;
        return (row.hasValue(cell) ? PostgresQuoting.literal(InputText.of(type, row.text(cell))) : "NULL") + "::"
                + (narrow ? "int8" : type.cast());
    }

    private PgType type(Column column) {
        return table.types().get(indexOf(column));
    }

    /**
     * A column whose type no longer fits counts as gone, so that a text is never delivered where a number is expected.
     */
    private int indexOf(Column column) {
        int index = table.indexOf(column, schema.id());
        if (index == GONE) {
            return GONE;
        }
        DataType now = table.types().get(index).dataType();
        boolean fits = now == column.type() || (INTEGERS.contains(now) && INTEGERS.contains(column.type()));
        return fits ? index : GONE;
    }
}
