package io.millrace.benchmark;

import io.millrace.fixture.ApiClient;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** Entries with Debezium's key and envelope, as JSON. */
final class DebeziumStream extends OrderStream {

    @Override
    int orderId(Map<String, String> entry) {
        return after(entry).required("id").asInt();
    }

    @Override
    void checkEntry(Map<String, String> entry, int id) {
        Map<String, String> row = new HashMap<>();
        after(entry).forEachEntry((column, value) -> row.put(column, value.asString()));
        row.computeIfPresent("placed_at", (column, text) -> Instant.parse(text).toString());
        Outcome.expect(row, Orders.row(id), "Order " + id);
    }

    private static JsonNode after(Map<String, String> entry) {
        return ApiClient.JSON.readTree(entry.get("value")).required("after");
    }
}
