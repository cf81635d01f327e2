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
import io.millrace.source.mysql.value.BinlogStorage;
import io.millrace.source.mysql.value.CharacterSets;
import io.millrace.source.mysql.value.LoggedValue;
import io.millrace.source.mysql.value.MysqlColumn;
import io.millrace.source.mysql.value.TableLayout;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** A table as one table map event describes it, with the decoders for the columns that the pipeline wants. */
final class MappedTable {
    /** The server adds these hidden columns for a long unique key or an index on an expression. */
    private static final Pattern HIDDEN = Pattern.compile("DB_ROW_HASH_\\d+|!hidden!.*");

    private final List<BinlogStorage> storage;
    private final boolean known;
    private final List<Cascade> cascades;
    private final int[] cascadeKeyIndexes;
    private final TableSchema schema;
    private final int[] wantedIndexes;
    private final LoggedValue[] values;

    /** @param columns empty if the columns are not known */
    MappedTable(
            TableName name,
            List<BinlogStorage> storage,
            List<MysqlColumn> columns,
            TableLayout layout,
            CharacterSets characterSets,
            Interest interest,
            List<Cascade> cascades) {
        this.storage = storage;
        known = !columns.isEmpty();
        this.cascades = cascades;
        List<Integer> ids =
                columns.stream().map(column -> MysqlColumn.idOf(column.name())).toList();
        cascadeKeyIndexes = cascades.stream()
                .mapToInt(cascade -> ids.indexOf(MysqlColumn.idOf(cascade.onUpdateOf())))
                .toArray();
        schema = wantedSchema(name, columns, layout, interest);
        wantedIndexes = schema.columns().stream()
                .mapToInt(wanted -> ids.indexOf(wanted.id()))
                .toArray();
        values = IntStream.of(wantedIndexes)
                .mapToObj(index -> new LoggedValue(
                        storage.get(index),
                        columns.get(index),
                        characterSets.named(columns.get(index).characterSet())))
                .toArray(LoggedValue[]::new);
    }

    /** Returns the schema of the wanted columns, which has none if the table is not wanted. */
    static TableSchema wantedSchema(TableName table, List<MysqlColumn> columns, TableLayout layout, Interest interest) {
        List<Column> visible = columns.stream()
                .filter(column -> !HIDDEN.matcher(column.name()).matches())
                .map(MysqlColumn::toColumn)
                .toList();
        TableSchema whole = new TableSchema(table, TableSchema.NO_ID, visible, layout.lineageOf(visible));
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
        return wantedIndexes.length > 0;
    }

    boolean wants(int index) {
        return Ints.contains(wantedIndexes, index);
    }

    boolean isKnown() {
        return known;
    }

    List<Cascade> cascades() {
        return cascades;
    }

    static boolean mayTrigger(Operation operation, Cascade cascade) {
        return operation == Operation.DELETE
                ? cascade.onDelete()
                : operation == Operation.UPDATE && !cascade.onUpdateOf().isEmpty();
    }

    /** Returns whether the update's current row changes the key of the cascade with this index. */
    boolean movesKeyOf(int cascade, RowsEvent update) {
        int index = cascadeKeyIndexes[cascade];
        return index < 0 || update.before().differsFrom(update.after(), index);
    }

    Row row(RowImage image, Row.Builder builder) {
        for (int cell = 0; cell < wantedIndexes.length; cell++) {
            image.copy(wantedIndexes[cell], values[cell], builder);
        }
        return builder.build();
    }
}
