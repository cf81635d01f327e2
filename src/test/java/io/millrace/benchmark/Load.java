package io.millrace.benchmark;

import java.util.List;
import java.util.stream.IntStream;

/**
 * The rows that a job moves. Their ids run from 1, and each table has an equal range of them.
 *
 * @param name of the table; with several, a number follows it
 * @param transactionRows how many are written at once
 */
record Load(Origin origin, Orders orders, String name, int rows, int tables, int transactionRows) {

    static Load of(int rows) {
        return new Load(Origin.POSTGRESQL, Orders.NARROW, "orders", rows, 1, 1000);
    }

    Load from(Origin other) {
        return new Load(other, orders, name, rows, tables, transactionRows);
    }

    Load wide() {
        return new Load(origin, Orders.WIDE, name, rows, tables, transactionRows);
    }

    Load named(String other) {
        return new Load(origin, orders, other, rows, tables, transactionRows);
    }

    Load overTables(int count) {
        return new Load(origin, orders, name, rows, count, Math.min(transactionRows, rows / count));
    }

    Load inTransactionsOf(int count) {
        return new Load(origin, orders, name, rows, tables, count);
    }

    /** At most that many rows, in tables of the same size. */
    Load limitedTo(int most) {
        return rows <= most
                ? this
                : new Load(
                        origin,
                        orders,
                        name,
                        most,
                        Math.max(1, most / rowsPerTable()),
                        Math.min(most, transactionRows));
    }

    int rowsPerTable() {
        return rows / tables;
    }

    /** Order 0, which primes a reader, is in every table; this names the first. */
    String tableOf(int id) {
        return tables == 1 ? name : name + "_" + Math.max(0, id - 1) / rowsPerTable();
    }

    List<String> tableNames() {
        return IntStream.range(0, tables)
                .mapToObj(table -> tableOf(1 + table * rowsPerTable()))
                .toList();
    }

    String[] entities() {
        return tableNames().stream().map(table -> "public." + table).toArray(String[]::new);
    }

    String key(int id) {
        return "public::" + tableOf(id) + "::" + id;
    }

    static String stream(String table) {
        return "public:" + table;
    }
}
