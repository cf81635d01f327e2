package io.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.ApiClient;
import io.millrace.fixture.Scenario;
import java.util.Map;
import java.util.Random;
import java.util.StringJoiner;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;

/** Invoices that embed their customer with its country, and their lines with each one's track. */
record Invoices(Scenario shop) {
    static final String NAME = "public.invoice";
    static final String EMBED = """
            "embed": [
              {"as": "customer", "table": "public.customer", "embed": [
                {"as": "country", "table": "public.country", "on": {"country_code": "code"}, "columns": ["name"]}]},
              {"as": "lines", "table": "public.line", "exclude": ["invoice_id", "track_id"], "embed": [
                {"as": "track", "table": "public.track", "columns": ["name"]}]}]""";
    static final String ENTITY = "{\"table\": \"public.invoice\", " + EMBED + "}";

    private static final String TABLES = """
            CREATE TABLE country (id int PRIMARY KEY, code varchar(9) UNIQUE, name text);
            CREATE TABLE customer (id int PRIMARY KEY, name text, country_code text);
            CREATE TABLE track (id int PRIMARY KEY, name text, secret text);
            CREATE TABLE invoice (
                id int PRIMARY KEY, customer_id int REFERENCES customer ON DELETE SET NULL ON UPDATE CASCADE, note text);
            CREATE TABLE line (
                id int PRIMARY KEY, invoice_id bigint REFERENCES invoice ON DELETE CASCADE ON UPDATE CASCADE,
                track_id int REFERENCES track ON DELETE SET NULL ON UPDATE CASCADE, quantity int);
            CREATE INDEX ON line (invoice_id);
            INSERT INTO country SELECT g, 'c' || g, 'country ' || g FROM generate_series(1, 3) g;
            INSERT INTO customer SELECT g, 'customer "' || g, 'c' || g FROM generate_series(1, 5) g;
            INSERT INTO track SELECT g, 'track ' || g, 'not for Redis' FROM generate_series(1, 5) g""";

    private static final String EXPECTED = """
            SELECT i.id, to_jsonb(i) || jsonb_build_object(
                'customer', (SELECT to_jsonb(c) || jsonb_build_object('country',
                                 (SELECT jsonb_build_object('name', name) FROM country WHERE code = c.country_code))
                             FROM customer c WHERE c.id = i.customer_id),
                'lines', (SELECT coalesce(jsonb_agg(to_jsonb(l) - 'invoice_id' - 'track_id' || jsonb_build_object('track',
                              (SELECT jsonb_build_object('name', name) FROM track WHERE id = l.track_id)) ORDER BY l.id), '[]')
                          FROM line l WHERE l.invoice_id = i.id)) AS document
            FROM invoice i""";

    static String key(int id) {
        return "public::invoice::" + id;
    }

    /** Invoice n has the lines 2n - 1 and 2n. */
    Invoices create(int count) {
        shop.sql(
                TABLES,
                "INSERT INTO invoice SELECT g, 1 + g % 5, 'note' FROM generate_series(1, " + count + ") g",
                "INSERT INTO line SELECT g, (g + 1) / 2, 1 + g % 5, 1 FROM generate_series(1, " + 2 * count + ") g",
                "ANALYZE");
        return this;
    }

    Invoices running(int count) {
        create(count).shop.replicate(ENTITY);
        return this;
    }

    /** Runs the transactions, and waits until the hashes are what SQL makes of the tables. */
    void change(String... transactions) {
        shop.sql(transactions);
        awaitMatch();
    }

    void awaitMatch() {
        Map<String, JsonNode> expected = expected("public::invoice::", "true");
        shop.await(() -> {
            Map<String, Map<String, String>> hashes = shop.redis().hashes("public::invoice::");
            expected.forEach((key, document) -> assertThat(document(hashes.getOrDefault(key, Map.of())))
                    .as(key)
                    .isEqualTo(document));
            assertThat(hashes).hasSameSizeAs(expected);
        });
    }

    Map<String, JsonNode> expected(String keyPrefix, String condition) {
        Map<String, JsonNode> documents = new TreeMap<>();
        shop.database()
                .rows(EXPECTED + " WHERE " + condition)
                .forEach(row -> documents.put(keyPrefix + row.get("id"), ApiClient.JSON.readTree(row.get("document"))));
        return documents;
    }

    /** Any kind of change to any of the tables, among ids up to that. */
    static String randomWrite(Random random, int invoices) {
        int invoice = 1 + random.nextInt(invoices);
        int line = 1 + random.nextInt(2 * invoices);
        int few = 1 + random.nextInt(5);
        int any = random.nextInt(1000);
        String someInvoice = "(SELECT min(id) FROM invoice WHERE id >= " + (1 + random.nextInt(invoices)) + ")";
        String someTrack = "(SELECT min(id) FROM track WHERE abs(id) = " + few + ")";
        String someCustomer = "(SELECT min(id) FROM customer WHERE abs(id) = " + few + ")";
        return switch (random.nextInt(20)) {
            case 0, 1, 2 -> "UPDATE line SET invoice_id = " + someInvoice + " WHERE abs(id) = " + line;
            case 3, 4 -> "DELETE FROM line WHERE abs(id) = " + line;
            case 5, 6, 7 ->
                "INSERT INTO line SELECT %d, %s, %s, %d WHERE NOT EXISTS (SELECT FROM line WHERE abs(id) = %1$d)"
                        .formatted(line, someInvoice, someTrack, any);
            case 8 -> "UPDATE line SET id = -id, invoice_id = " + someInvoice + " WHERE abs(id) = " + line;
            case 9 -> "UPDATE line SET quantity = " + any + ", track_id = " + someTrack + " WHERE abs(id) = " + line;
            case 10 -> "DELETE FROM invoice WHERE abs(id) = " + invoice;
            case 11, 12 ->
                "INSERT INTO invoice SELECT %d, %s, 'again' WHERE NOT EXISTS (SELECT FROM invoice WHERE abs(id) = %1$d)"
                        .formatted(invoice, someCustomer);
            case 13 -> "UPDATE invoice SET id = -id WHERE abs(id) = " + invoice;
            case 14 -> "UPDATE invoice SET customer_id = " + someCustomer + " WHERE abs(id) = " + invoice;
            case 15 -> "UPDATE track SET id = -id, name = 'track " + any + "' WHERE abs(id) = " + few;
            case 16 -> "UPDATE customer SET country_code = 'c" + any % 5 + "' WHERE abs(id) = " + few;
            case 17 ->
                "UPDATE country SET code = 'c%d' WHERE id = %d AND NOT EXISTS (SELECT FROM country WHERE code = 'c%1$d')"
                        .formatted(any % 5, few);
            case 18 ->
                "UPDATE line SET invoice_id = NULL WHERE id = %d; UPDATE line SET invoice_id = %s WHERE id = %1$d"
                        .formatted(line, someInvoice);
            default -> "UPDATE invoice SET note = 'note " + any + "' WHERE abs(id) = " + invoice;
        };
    }

    private static JsonNode document(Map<String, String> hash) {
        StringJoiner json = new StringJoiner(",", "{", "}");
        hash.forEach((field, value) -> json.add('"' + field + "\":"
                + (value.isEmpty()
                        ? "null"
                        : field.equals("note") ? ApiClient.JSON.writeValueAsString(value) : value)));
        return ApiClient.JSON.readTree(json.toString());
    }
}
