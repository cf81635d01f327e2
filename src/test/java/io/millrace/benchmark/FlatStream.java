package io.millrace.benchmark;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Millrace's default stream layout. */
final class FlatStream extends OrderStream implements Outcome.Layout {
    /** Where the first value stands that differs from run to run. */
    private static final int TIME = 11;

    private final boolean snapshot;
    private final String now = Long.toString(System.currentTimeMillis());

    private FlatStream(Bench bench, Load load, boolean snapshot) {
        super(bench, load, !snapshot);
        this.snapshot = snapshot;
    }

    static FlatStream copied(Bench bench, Load load) {
        return new FlatStream(bench, load, true);
    }

    static FlatStream copied(Bench bench) {
        return copied(bench, bench.load());
    }

    static FlatStream followed(Bench bench, Load load) {
        return new FlatStream(bench, load, false);
    }

    @Override
    public List<String> command(int id) {
        String table = load().tableOf(id);
        List<String> command = new ArrayList<>(List.of("XADD", Load.stream(table), "*"));
        command.addAll(entry(table, id));
        return command;
    }

    @Override
    void checkEntry(List<String> fields, String table, int id) {
        List<String> expected = entry(table, id);
        for (int varying = TIME; varying <= (snapshot ? TIME : TIME + 4) && varying < fields.size(); varying += 2) {
            expected.set(varying, fields.get(varying));
        }
        Outcome.expect(fields, expected, table);
    }

    private List<String> entry(String table, int id) {
        List<String> entry = new ArrayList<>(32);
        Collections.addAll(
                entry, "_op", "insert", "_snapshot", Boolean.toString(snapshot), "_entity", "public." + table);
        Collections.addAll(
                entry, "_key", "public::" + table + "::" + id, "_keys", "{\"id\":" + id + "}", "_ts_ms", now);
        if (!snapshot) {
            Collections.addAll(entry, "_source_ts_ms", now, "_transaction", "1000");
        }
        return load().orders().addRow(id, entry);
    }
}
