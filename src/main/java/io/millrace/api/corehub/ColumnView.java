package io.millrace.api.corehub;

import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.Table;

/** A discovered column, in Core Hub's newer field names and then in its older ones. */
record ColumnView(
        long id,
        long tableId,
        String name,
        String dataType,
        DataType gluesyncDataType,
        int position,
        boolean isPK,
        boolean isNullable,
        boolean isIdentity,
        int charMaxLength,
        int numPrec,
        int numScale,
        String type,
        int ordinalPosition,
        boolean isPrimaryKey,
        int dataLength,
        int numericPrecision,
        int numericScale) {
    static ColumnView of(Table table, int index) {
        Column column = table.schema().columns().get(index);
        Table.Detail detail = table.details().get(index);
        boolean key = table.primaryKey().contains(column);
        return new ColumnView(
                CoreHubFormat.idOf(column.name()),
                CoreHubFormat.idOf(table.schema().name().toString()),
                column.name(),
                column.sourceType(),
                column.type(),
                index + 1,
                key,
                detail.nullable(),
                detail.identity(),
                detail.length(),
                detail.precision(),
                detail.scale(),
                column.sourceType(),
                index + 1,
                key,
                detail.length(),
                detail.precision(),
                detail.scale());
    }
}
