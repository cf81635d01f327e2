package io.millrace.benchmark;

import io.millrace.fixture.ApiClient;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** Entries with Debezium's key and envelope, as JSON. */
final class DebeziumStream extends OrderStream {

    DebeziumStream(Bench bench) {
        super(bench, bench.load(), true);
    }

    @Override
    void checkEntry(List<String> fields, String table, int id) {
        JsonNode after = ApiClient.JSON.readTree(fields.get(3)).required("after");
        List<String> row = new ArrayList<>();
        for (Orders.Column column : load().orders().columns()) {
            JsonNode value = after.required(column.name());
            row.add(column.name());
            row.add(
                    switch (column.type()) {
                        case "timestamptz" -> value.asString().replace(".000000Z", "Z");
                        case "date" -> LocalDate.ofEpochDay(value.asLong()).toString();
                        default -> value.asString();
                    });
        }
        Outcome.expect(row, load().orders().addRow(id, new ArrayList<>()), table);
    }
}
