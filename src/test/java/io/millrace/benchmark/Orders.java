package io.millrace.benchmark;

import java.math.BigDecimal;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;

/** The table. A row follows from its id, in SQL for the source and in Java for the check. */
final class Orders {
    /** It takes the types of a text and of an instant. */
    static final String CREATE = "CREATE TABLE orders (id bigint PRIMARY KEY, customer %s NOT NULL,"
            + " amount numeric(12, 2) NOT NULL, quantity int NOT NULL, placed_at %s NOT NULL)";

    static final String STREAM = "public:orders";

    static final long FIRST_SECOND = 1_700_000_000;

    private Orders() {}

    static String key(int id) {
        return "public::orders::" + id;
    }

    /** As Millrace writes it. */
    static Map<String, String> row(int id) {
        Map<String, String> row = new LinkedHashMap<>();
        row.put("id", Integer.toString(id));
        row.put("customer", "customer-" + id + "@example.com");
        row.put("amount", BigDecimal.valueOf(id % 100_000, 2).toPlainString());
        row.put("quantity", Integer.toString(id % 20 + 1));
        row.put("placed_at", Instant.ofEpochSecond(FIRST_SECOND + id).toString());
        return row;
    }
}
