package io.millrace.acceptance;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.MongoServer;
import io.millrace.fixture.MongoTestDatabase;
import io.millrace.fixture.MysqlDatabase;
import io.millrace.fixture.MysqlServer;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Scenario;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Copies tables whose keys the database sorts in unusual ways. A limit on the rate makes the chunks small, and each row
 * must be written exactly once.
 */
class ChunkedKeysIT {
    private static final int ROWS = 500;

    @Test
    void postgres() {
        Map<String, String> keys = Map.ofEntries(
                entry(
                        "k text PRIMARY KEY",
                        "(ARRAY['', 'É', chr(39), E'\\\\', 'z,', '-', ' '])[1 + g % 7] || md5(g::text)"),
                entry("k citext PRIMARY KEY", "CASE WHEN g % 2 = 0 THEN upper(md5(g::text)) ELSE md5(g::text) END"),
                entry("k char(40) PRIMARY KEY", "md5(g::text)"),
                entry("k uuid PRIMARY KEY", "md5(g::text)::uuid"),
                entry("k bytea PRIMARY KEY", "decode(md5(g::text), 'hex')"),
                entry("k float8 PRIMARY KEY", "g / 7.0 - 30"),
                entry("k numeric PRIMARY KEY", "g / 7.0 - 30"),
                entry("k timestamptz PRIMARY KEY", "'2020-01-01'::timestamptz + g * interval '1 microsecond'"),
                entry("k int[] PRIMARY KEY", "ARRAY[g % 7, g]"),
                entry("k positive PRIMARY KEY", "g"),
                entry(
                        "a mood, b bool, c int, PRIMARY KEY (a, b, c)",
                        "(enum_range(NULL::mood))[1 + g % 2], g % 3 = 0, g"),
                entry("a int, b citext, PRIMARY KEY (a, b)", "g % 2, g::text"));
        try (Scenario shop = Scenario.create().intoHashes()) {
            shop.sql(
                    "CREATE EXTENSION citext",
                    "CREATE TYPE mood AS ENUM ('sad', 'glad')",
                    "CREATE DOMAIN positive AS int CHECK (VALUE > 0)");
            List<String> tables = new ArrayList<>();
            keys.forEach((columns, values) -> {
                String table = "public.t" + tables.size();
                shop.sql(
                        "CREATE TABLE " + table + " (" + columns + ")",
                        "INSERT INTO " + table + " SELECT " + values + " FROM generate_series(1, " + ROWS + ") g");
                tables.add(table);
            });

            assertEachRowIsCopiedOnce(shop, tables);
        }
    }

    @ParameterizedTest
    @EnumSource
    void mysql(MysqlServer.Product product) {
        Map<String, String> keys = Map.ofEntries(
                entry("k varchar(40) PRIMARY KEY", "CONCAT(ELT(1 + g % 5, CHAR(39), 'É', 'e', 'Z?', ' '), MD5(g))"),
                entry("k varchar(40) CHARACTER SET latin1 PRIMARY KEY", "CONCAT(ELT(1 + g % 3, 'ä', 'Z', 'å'), g)"),
                entry("k varbinary(16) PRIMARY KEY", "UNHEX(MD5(g))"),
                entry("k bigint unsigned PRIMARY KEY", "18446744073709551615 - g"),
                entry("k float PRIMARY KEY", "g / 7 - 30"),
                entry("k datetime(6) PRIMARY KEY", "'2020-01-01' + INTERVAL g MICROSECOND"),
                entry("k time(3) PRIMARY KEY", "SEC_TO_TIME(g * 1000 - 200000)"),
                entry("a enum('sad', 'glad'), b int, PRIMARY KEY (a, b)", "1 + g % 2, g"),
                entry("a int, b varchar(9), c int, PRIMARY KEY (a, b, c)", "g % 2, g % 3, g"),
                entry("k varchar(40), PRIMARY KEY (k(20))", "MD5(g)"));
        MysqlDatabase database = MysqlServer.shared(product).createDatabase();
        try (Scenario shop = Scenario.on(
                        MillraceProcess.shared(), database, RedisServer.shared().createDatabase())
                .intoHashes()) {
            List<String> tables = new ArrayList<>();
            keys.forEach((columns, values) -> {
                String table = "t" + tables.size();
                shop.sql(
                        "CREATE TABLE " + table + " (" + columns + ")",
                        "INSERT INTO " + table
                                + " WITH RECURSIVE n (g) AS (SELECT 1 UNION ALL SELECT g + 1 FROM n WHERE g < " + ROWS
                                + ") SELECT " + values + " FROM n");
                tables.add(database.name() + "." + table);
            });

            assertEachRowIsCopiedOnce(shop, tables);
        }
    }

    @Test
    void mongodbWithIdsOfSeveralTypes() {
        MongoTestDatabase database = MongoServer.shared().createDatabase();
        List<String> forms = List.of("%d", "%d.5", "'s%d'", "{a: %d}", "ObjectId('%024x')");
        try (Scenario shop = Scenario.on(
                        MillraceProcess.shared(), database, RedisServer.shared().createDatabase())
                .intoHashes()) {
            database.insert(
                    "t",
                    IntStream.range(0, ROWS)
                            .mapToObj(
                                    n -> "{_id: " + forms.get(n % forms.size()).formatted(n) + "}")
                            .toArray(String[]::new));

            assertEachRowIsCopiedOnce(shop, List.of(database.name() + ".t"));
        }
    }

    private static void assertEachRowIsCopiedOnce(Scenario shop, List<String> tables) {
        shop.pipeline().save(tables.toArray(String[]::new));
        shop.pipeline().command("sync/start?rowsPerSecond=" + 2 * ROWS);
        shop.awaitState("ACTIVE");

        for (String table : tables) {
            assertThat(shop.redis().keysWith(table.replace(".", "::") + "::"))
                    .as(table)
                    .hasSize(ROWS);
            assertThat(shop.pipeline().status(table).at("/snapshot/rowsCopied").asInt())
                    .as(table)
                    .isEqualTo(ROWS);
        }
    }
}
