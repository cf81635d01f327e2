package io.millrace.chaos;

import io.millrace.fixture.ApiClient;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads an audit table, which has each row as a JSON object. */
final class Audit {
    private Audit() {}

    static List<Event> history(List<Map<String, String>> lines) {
        List<Event> history = new ArrayList<>();
        for (Map<String, String> line : lines) {
            long transaction = Long.parseLong(line.get("transaction"));
            Row before = row(line.get("old_row"));
            Row after = row(line.get("new_row"));
            Event.Kind kind = Event.Kind.valueOf(line.get("operation"));
            if (kind == Event.Kind.UPDATE && !before.id().equals(after.id())) {
                history.add(new Event(transaction, Event.Kind.DELETE, before, Row.NONE));
                history.add(new Event(transaction, Event.Kind.INSERT, before, after));
            } else {
                history.add(new Event(transaction, kind, before, after));
            }
        }
        return history;
    }

    static Map<String, Row> rowsById(List<String> objects) {
        Map<String, Row> rows = new HashMap<>();
        objects.stream().map(Audit::row).forEach(row -> rows.put(row.id(), row));
        return rows;
    }

    private static Row row(@Nullable String json) {
        Map<String, String> values = new HashMap<>();
        if (json != null) {
            ApiClient.JSON
                    .readTree(json)
                    .forEachEntry((column, value) -> values.put(column, value.isNull() ? Row.NULL : value.asString()));
        }
        return Row.of(values);
    }
}
