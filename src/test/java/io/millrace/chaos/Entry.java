package io.millrace.chaos;

import io.millrace.fixture.ApiClient;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/**
 * An entry of a flat stream.
 *
 * @param id the end of its key; empty for a truncate
 * @param unchanged the columns that it leaves out
 */
record Entry(Event.Kind kind, boolean snapshot, String id, Row row, List<String> unchanged) {

    static Entry of(Map<String, String> fields, String keyPrefix) {
        Map<String, String> values = new HashMap<>(fields);
        values.keySet().removeIf(field -> field.startsWith("_"));
        names(fields, "_nulls").forEach(column -> values.put(column, Row.NULL));
        return new Entry(
                Event.Kind.valueOf(fields.get("_op").toUpperCase(Locale.ROOT)),
                Boolean.parseBoolean(fields.get("_snapshot")),
                fields.getOrDefault("_key", "").replace(keyPrefix, ""),
                Row.of(values),
                names(fields, "_unchanged"));
    }

    /** Whether it announces a new copy. */
    boolean isMarker() {
        return snapshot && kind == Event.Kind.TRUNCATE;
    }

    /** What a consumer does with it. */
    void applyTo(Map<String, Row> rows) {
        Map<String, String> whole = new HashMap<>(row.values());
        unchanged.forEach(
                column -> whole.put(column, rows.getOrDefault(id, Row.NONE).get(column)));
        switch (kind) {
            case INSERT, UPDATE, REWRITE -> rows.put(id, new Row(whole));
            case DELETE -> rows.remove(id);
            case TRUNCATE -> rows.clear();
        }
    }

    private static List<String> names(Map<String, String> fields, String field) {
        return fields.containsKey(field)
                ? ApiClient.JSON
                        .readTree(fields.get(field))
                        .valueStream()
                        .map(JsonNode::asString)
                        .toList()
                : List.of();
    }
}
