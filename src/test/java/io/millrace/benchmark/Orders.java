package io.millrace.benchmark;

import static java.util.stream.Collectors.joining;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;

/** The columns of a table. A row follows from its id, in SQL for the source and in Java for the check. */
record Orders(List<Column> columns) {
    static final long FIRST_SECOND = 1_700_000_000;

    static final Orders NARROW = new Orders(List.of(
            new Column("id", "bigint", "id", Integer::toString),
            new Column(
                    "customer", "text", "'customer-' || id || '@example.com'", id -> "customer-" + id + "@example.com"),
            money("amount"),
            count("quantity", 20),
            instant("placed_at")));

    /** Thirty columns, with about 1 KB of values. */
    static final Orders WIDE = wide();

    /** @param value as Millrace writes it */
    record Column(String name, String type, String sql, IntFunction<String> value) {}

    String definitions() {
        return columns.stream()
                .map(column -> column.name + " " + column.type + " NOT NULL")
                .collect(joining(", ", "", ", PRIMARY KEY (id)"));
    }

    String expressions() {
        return columns.stream().map(Column::sql).collect(joining(", "));
    }

    /** Appends each column's name and value. */
    List<String> addRow(int id, List<String> fields) {
        for (Column column : columns) {
            fields.add(column.name);
            fields.add(column.value.apply(id));
        }
        return fields;
    }

    private static Orders wide() {
        List<Column> columns = new ArrayList<>(NARROW.columns);
        for (int i = 1; i <= 2; i++) {
            columns.addAll(List.of(
                    money("price_" + i),
                    count("stock_" + i, 1000 * i),
                    instant("seen_at_" + i),
                    new Column("flag_" + i, "boolean", "id % 2 = 0", id -> Boolean.toString(id % 2 == 0)),
                    new Column("weight_" + i, "float8", "id % 1000 + 0.5", id -> id % 1000 + ".5"),
                    new Column(
                            "due_" + i,
                            "date",
                            "date '1970-01-01' + id % 30000",
                            id -> LocalDate.ofEpochDay(id % 30_000).toString()),
                    new Column(
                            "ref_" + i,
                            "uuid",
                            "('00000000-0000-4000-8000-' || 100000000000 + id)::uuid",
                            id -> "00000000-0000-4000-8000-" + (100_000_000_000L + id)),
                    new Column("extra_" + i, "jsonb", "jsonb_build_object('n', id)", id -> "{\"n\": " + id + "}")));
        }
        for (int i = 1; i <= 8; i++) {
            columns.add(text("note_" + i, 4));
        }
        columns.add(text("description", 24));
        return new Orders(List.copyOf(columns));
    }

    private static Column money(String name) {
        return new Column(
                name,
                "numeric(12, 2)",
                "id % 100000 / 100.0",
                id -> BigDecimal.valueOf(id % 100_000, 2).toPlainString());
    }

    private static Column count(String name, int most) {
        return new Column(name, "int", "id % " + most + " + 1", id -> Integer.toString(id % most + 1));
    }

    private static Column instant(String name) {
        return new Column(
                name,
                "timestamptz",
                "to_timestamp(" + FIRST_SECOND + " + id)",
                id -> Instant.ofEpochSecond(FIRST_SECOND + id).toString());
    }

    private static Column text(String name, int repeats) {
        String words = " lorem ipsum".repeat(repeats);
        return new Column(name, "text", "id || '" + words + "'", id -> id + words);
    }
}
