package io.millrace.source.mysql.log;

import com.google.common.primitives.Ints;
import io.millrace.model.change.Column;
import io.millrace.model.change.Operation;
import io.millrace.model.change.Row;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.source.ChangeLog.Interest;
import io.millrace.source.mysql.binlog.RowImage;
import io.millrace.source.mysql.binlog.RowsEvent;
import io.millrace.source.mysql.catalog.Cascade;
import io.millrace.source.mysql.catalog.MysqlTables;
import io.millrace.source.mysql.value.BinlogStorage;
import io.millrace.source.mysql.value.CharacterSets;
import io.millrace.source.mysql.value.LoggedValue;
import io.millrace.source.mysql.value.MysqlColumn;
import io.millrace.source.mysql.value.TableLayout;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** A table as the log has it at one moment, and what the pipeline wants of it. */
final class MappedTable {
    /** What the server adds to carry a long unique key, or an index on an expression. */
    private static final Pattern HIDDEN = Pattern.compile("DB_ROW_HASH_\\d+|!hidden!.*");

    private final List<BinlogStorage> storage;
    private final boolean known;
    private final List<Cascade> cascades;
    private final int[] cascadingColumns;
    private final TableSchema schema;
    private final int[] columns;
    private final LoggedValue[] values;

    /** @param attributes empty if the columns are not known */
    MappedTable(
            TableName name,
            List<BinlogStorage> storage,
            List<MysqlColumn> attributes,
            TableLayout layout,
            CharacterSets characterSets,
            Interest interest,
            List<Cascade> cascades) {
        this.storage = storage;
        known = !attributes.isEmpty();
        this.cascades = cascades;
        List<Integer> ids = attributes.stream()
                .map(attribute -> MysqlColumn.idOf(attribute.name()))
                .toList();
        cascadingColumns = cascades.stream()
                .mapToInt(cascade -> ids.indexOf(MysqlColumn.idOf(cascade.onUpdateOf())))
                .toArray();
        schema = wanted(name, attributes, layout, interest);
        columns = schema.columns().stream()
                .mapToInt(column -> ids.indexOf(column.id()))
                .toArray();
        values = IntStream.of(columns)
                .mapToObj(column -> new LoggedValue(
                        storage.get(column),
                        attributes.get(column),
                        characterSets.named(attributes.get(column).characterSet())))
                .toArray(LoggedValue[]::new);
    }

    /** Without columns if the table is not wanted. */
    static TableSchema wanted(TableName table, List<MysqlColumn> attributes, TableLayout layout, Interest interest) {
        List<Column> visible = attributes.stream()
                .filter(attribute -> !HIDDEN.matcher(attribute.name()).matches())
                .map(MysqlColumn::column)
                .toList();
        TableSchema whole = new TableSchema(table, MysqlTables.NO_TABLE_ID, visible, layout.lineageOf(visible));
        return visible.isEmpty() ? whole : interest.narrow(whole);
    }

    TableName name() {
        return schema.name();
    }

    List<BinlogStorage> storage() {
        return storage;
    }

    TableSchema schema() {
        return schema;
    }

    boolean isWanted() {
        return columns.length > 0;
    }

    boolean wants(int column) {
        return Ints.contains(columns, column);
    }

    boolean isKnown() {
        return known;
    }

    List<Cascade> cascades() {
        return cascades;
    }

    /** Whether that operation can set off the cascade, whatever its rows. */
    static boolean mayTrigger(Operation operation, Cascade cascade) {
        return operation == Operation.DELETE
                ? cascade.onDelete()
                : operation == Operation.UPDATE && !cascade.onUpdateOf().isEmpty();
    }

    /** Whether the current row of an update sets off the cascade with that index. */
    boolean movesKeyOf(int cascade, RowsEvent update) {
        int column = cascadingColumns[cascade];
        return column < 0 || update.before().differsFrom(update.after(), column);
    }

    Row row(RowImage image, Row.Builder builder) {
        for (int cell = 0; cell < columns.length; cell++) {
            image.copy(columns[cell], values[cell], builder);
        }
        return builder.build();
    }
}
