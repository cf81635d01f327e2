package io.millrace.benchmark;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** A stream for each table, with one entry for each order, in the order of their ids. */
abstract class OrderStream implements Outcome {
    private static final String PAGE = "1000";

    private final Bench bench;
    private final Load load;
    private final boolean primed;

    /** @param primed whether each stream begins with order 0 */
    OrderStream(Bench bench, Load load, boolean primed) {
        this.bench = bench;
        this.load = load;
        this.primed = primed;
    }

    abstract void checkEntry(List<String> fields, String table, int id);

    Load load() {
        return load;
    }

    @Override
    public long count() {
        return load.tables() == 1
                ? bench.keyspace().commands().xlen(Load.stream(load.name()))
                : (long) bench.info("commandstats", "cmdstat_xadd");
    }

    @Override
    public void check() throws IOException {
        try (Wire wire = new Wire(bench.keyspace().server())) {
            int before = 0;
            for (String table : load.tableNames()) {
                check(wire, table, before);
                before += load.rowsPerTable();
            }
        }
    }

    /** Redis finds each page while the one before is compared. */
    private void check(Wire wire, String table, int idBefore) throws IOException {
        int number = primed ? -1 : 0;
        wire.send("XRANGE", Load.stream(table), "-", "+", "COUNT", PAGE);
        for (int size = wire.size(); size > 0; size = wire.size()) {
            List<List<String>> page = new ArrayList<>();
            String last = "";
            while (page.size() < size) {
                wire.size();
                last = wire.text();
                page.add(wire.texts());
            }
            wire.send("XRANGE", Load.stream(table), "(" + last, "+", "COUNT", PAGE);
            wire.flush();
            for (List<String> entry : page) {
                number++;
                checkEntry(entry, table, number == 0 ? 0 : idBefore + number);
            }
        }
        Outcome.expect(number, load.rowsPerTable(), "The entries of " + table);
    }
}
