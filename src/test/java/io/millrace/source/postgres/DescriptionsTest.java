package io.millrace.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.PostgresServer;
import io.millrace.model.change.Column;
import io.millrace.source.ChangeLog;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class DescriptionsTest {
    private static final int TABLES = 60;

    @Test
    void sixtyTablesAreDescribedTogetherAndAnAnalyzeCostsNoRoundTripForEach() {
        try (PostgresServer server = PostgresServer.start("log_statement=all");
                PostgresFixture fixture = new PostgresFixture(server)) {
            forEachTable(fixture, "CREATE TABLE m%d (id serial PRIMARY KEY, v text)");
            ChangeLog log = fixture.follow(
                    IntStream.range(0, TABLES).mapToObj(i -> "m" + i).toArray(String[]::new));

            long before = catalogueQueries(server);
            forEachTable(fixture, "INSERT INTO m%d DEFAULT VALUES");
            PostgresFixture.read(log, TABLES);
            long first = catalogueQueries(server);
            fixture.sql("ANALYZE");
            forEachTable(fixture, "INSERT INTO m%d DEFAULT VALUES");
            PostgresFixture.read(log, TABLES);

            assertThat(first - before).isBetween(1L, 4L);
            assertThat(catalogueQueries(server) - first).isBetween(1L, 2L);
        }
    }

    @Test
    void whatADescriptionThatReadsTheSameHidesIsStillNoticed() {
        try (PostgresFixture fixture = new PostgresFixture()) {
            ChangeLog log = fixture.follow("t");
            fixture.sql("UPDATE t SET n = 1 WHERE id = 1");
            PostgresFixture.read(log, 1);

            fixture.sql(
                    "ALTER TABLE t DROP n, ADD n int, ADD twice int GENERATED ALWAYS AS (2 * id) STORED",
                    "UPDATE t SET n = 2 WHERE id = 1");

            assertThat(PostgresFixture.read(log, 1).get(0).schema().columns())
                    .extracting(Column::id)
                    .containsExactly(1, 2, 4, 5);
        }
    }

    @Test
    void aNewUniqueIndexOnAnArrayIsNoticedAndSoIsItsRemoval() {
        try (PostgresFixture fixture = new PostgresFixture()) {
            fixture.sql("CREATE TABLE a (id int PRIMARY KEY, k int[] NOT NULL)");
            ChangeLog log = fixture.follow("a");
            fixture.sql("INSERT INTO a VALUES (1, '{5,6}')");
            PostgresFixture.read(log, 1);

            fixture.sql("CREATE UNIQUE INDEX by_k ON a (k)", "INSERT INTO a VALUES (2, '[0:1]={5,6}')");
            assertThat(PostgresFixture.texts(PostgresFixture.read(log, 1)))
                    .containsExactly("INSERT a ('2', KEY_WITH_BOUNDS)");

            fixture.sql("DROP INDEX by_k", "INSERT INTO a VALUES (3, '[0:1]={5,6}')");
            assertThat(PostgresFixture.texts(PostgresFixture.read(log, 1))).containsExactly("INSERT a ('3', '[5,6]')");
        }
    }

    private static void forEachTable(PostgresFixture fixture, String statement) {
        fixture.sql(IntStream.range(0, TABLES).mapToObj(statement::formatted).toArray(String[]::new));
    }

    /** Every query about a table's columns or their types reads one of these, and the heartbeat's reads neither. */
    private static long catalogueQueries(PostgresServer server) {
        return Arrays.stream(server.log().split("LOG: ", -1))
                .filter(entry -> entry.contains("pg_attribute") || entry.contains("pg_type"))
                .count();
    }
}
