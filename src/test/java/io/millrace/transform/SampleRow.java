package io.millrace.transform;

import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.Row;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Mapping;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A table with one row, whose first column is its key. */
final class SampleRow {
    static final Transforms TRANSFORMS = new Transforms(new TransformProperties("", "an example, not a secret"));

    private final List<Column> columns = new ArrayList<>();
    private final List<String> values = new ArrayList<>();

    SampleRow with(String name, DataType type, String value) {
        columns.add(new Column(columns.size() + 1, name, type, "any", true));
        values.add(value);
        return this;
    }

    TableSchema table() {
        return new TableSchema(new TableName("public", "drivers"), 1, columns);
    }

    Row row() {
        Row.Builder row = new Row.Builder();
        for (String value : values) {
            if (value == null) {
                row.addNull();
            } else {
                row.add(value);
            }
        }
        return row.build();
    }

    Mapping mapping(String where, Map<String, String> computed) {
        Mapping plain = new Mapping(1, Mapping.Selection.ALL_BUT_LISTED, List.of(), List.of(), columns.subList(0, 1));
        return TRANSFORMS.validate(plain, table(), where, computed);
    }

    RowTransform transform(String where, Map<String, String> computed) {
        return TRANSFORMS.of(mapping(where, computed), table());
    }

    /** The text of the value, or {@code NULL}. */
    String evaluate(String expression) {
        Row result = transform("", Map.of("result", expression)).apply(row());
        return result.isNull(columns.size()) ? "NULL" : result.text(columns.size());
    }
}
