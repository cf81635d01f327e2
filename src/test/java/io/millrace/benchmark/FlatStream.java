package io.millrace.benchmark;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Millrace's default stream layout. */
final class FlatStream extends OrderStream implements Outcome.Layout {
    private static final List<String> VARYING = List.of("_ts_ms", "_source_ts_ms", "_transaction");

    private final boolean snapshot;

    FlatStream(boolean snapshot) {
        this.snapshot = snapshot;
    }

    @Override
    public List<String> command(int id) {
        List<String> command = new ArrayList<>(List.of("XADD", Orders.STREAM, "*"));
        Outcome.addFields(command, entry(id));
        return command;
    }

    @Override
    int orderId(Map<String, String> entry) {
        return Integer.parseInt(entry.get("id"));
    }

    @Override
    void checkEntry(Map<String, String> entry, int id) {
        Map<String, String> expected = entry(id);
        VARYING.forEach(field -> expected.computeIfPresent(field, entry::getOrDefault));
        Outcome.expect(entry, expected, "Order " + id);
    }

    private Map<String, String> entry(int id) {
        String now = Long.toString(System.currentTimeMillis());
        Map<String, String> entry = new LinkedHashMap<>();
        entry.put("_op", "insert");
        entry.put("_snapshot", Boolean.toString(snapshot));
        entry.put("_entity", "public.orders");
        entry.put("_key", Orders.key(id));
        entry.put("_keys", "{\"id\":" + id + "}");
        entry.put("_ts_ms", now);
        if (!snapshot) {
            entry.put("_source_ts_ms", now);
            entry.put("_transaction", Integer.toString(1000 + id / Bench.TRANSACTION_ROWS));
        }
        entry.putAll(Orders.row(id));
        return entry;
    }
}
