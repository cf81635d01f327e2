package io.millrace.source.binlog.snapshot;

import static java.util.stream.Collectors.joining;

import io.millrace.change.Row;
import io.millrace.change.TableSchema;
import io.millrace.source.binlog.catalog.Description;
import io.millrace.source.binlog.connection.Sql;
import io.millrace.source.binlog.value.Attribute;
import io.millrace.source.binlog.value.CharacterSet;
import io.millrace.source.binlog.value.QueriedValue;
import io.millrace.source.binlog.value.RowLimit;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;

/** Some columns of a table: the query for them, and its rows. One that no longer exists reads as NULL. */
final class Selection {
    private static final Attribute GONE = new Attribute("", "varchar", false, CharacterSet.BINARY, List.of(), 0);

    private final TableSchema schema;
    private final RowLimit limit;
    private final List<Attribute> attributes;
    private final List<QueriedValue> values;
    private final Row.Builder builder = new Row.Builder();

    Selection(Description table, TableSchema schema, RowLimit limit) {
        table.whyNotCopied().ifPresent(problem -> {
            throw problem.exception();
        });
        this.schema = schema;
        this.limit = limit;
        attributes = schema.columns().stream()
                .map(column -> table.attribute(column.name()).orElse(GONE))
                .toList();
        values = attributes.stream().map(QueriedValue::new).toList();
    }

    String query() {
        return IntStream.range(0, values.size())
                .mapToObj(cell -> values.get(cell).expression(column(cell)))
                .collect(joining(", ", "SELECT ", " FROM " + Sql.table(schema.name())));
    }

    String column(int cell) {
        Attribute attribute = attributes.get(cell);
        return attribute.equals(GONE) ? "NULL" : Sql.identifier(attribute.name());
    }

    Object parameter(Row row, int cell) {
        return values.get(cell).parameter(row.text(cell));
    }

    Row read(ResultSet result) throws SQLException {
        for (int cell = 0; cell < values.size(); cell++) {
            values.get(cell).read(result, cell + 1, builder);
        }
        Row row = builder.build();
        if (row.byteSize() > limit.bytes()) {
            throw limit.exceededBy(schema.name(), row.byteSize());
        }
        return row;
    }
}
