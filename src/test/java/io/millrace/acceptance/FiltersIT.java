package io.millrace.acceptance;

import static io.millrace.acceptance.Samples.ENTITY;
import static io.millrace.acceptance.Samples.STREAM;
import static io.millrace.acceptance.Samples.TABLE;
import static io.millrace.acceptance.Samples.story;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.ApiClient;
import io.millrace.fixture.Scenario;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class FiltersIT {
    private static final String KEYS = "public::t::";
    private static final String ROWS = "INSERT INTO t VALUES (1, 'a', 1), (2, 'b', 0), (3, 'c', NULL)";
    private static final String NOT_ZERO = """
            {"table": "public.t", "where": "row.n != 0"}""";

    @AutoClose
    private final Scenario shop = Scenario.create();

    @Test
    void aRowThatStopsMatchingGoesAndOneThatStartsComesWholeWithItsUnchangedLargeValue() {
        shop.intoHashes()
                .sql(
                        TABLE,
                        ROWS,
                        "ALTER TABLE t ALTER v SET STORAGE EXTERNAL",
                        "INSERT INTO t VALUES (4, repeat('x', 9000), 0), (5, 'e', 5)");
        shop.replicate(NOT_ZERO);
        shop.awaitHashesMatch(KEYS, "SELECT * FROM t WHERE n <> 0");

        shop.sql(
                "UPDATE t SET n = 0 WHERE id = 1",
                "UPDATE t SET n = 4 WHERE id = 4",
                "UPDATE t SET n = NULL, id = 6 WHERE id = 5");

        shop.awaitHashesMatch(KEYS, "SELECT * FROM t WHERE n <> 0");
    }

    @Test
    void aFilterOnAnExcludedLargeValueJudgesUpdatesThatLeaveItOut() {
        shop.intoHashes()
                .sql(
                        TABLE,
                        "ALTER TABLE t ALTER v SET STORAGE EXTERNAL",
                        "INSERT INTO t VALUES (1, repeat('x', 9000), 0), (2, repeat('y', 9000), 0)");
        shop.replicate("""
                {"table": "public.t", "exclude": ["v"], "where": "row.v.startsWith('x')", "computed": {"length": "size(row.v)"}}""");

        shop.sql("UPDATE t SET n = 1");

        shop.awaitHashesMatch(KEYS, "SELECT id, n, length(v) FROM t WHERE v LIKE 'x%'");
    }

    @Test
    void aStreamIsRefusedUntilOldValuesAreLoggedAndThenTellsEnteringFromLeaving() {
        shop.intoStreams().sql(TABLE, ROWS);
        ApiClient.Response refusal = shop.pipeline().trySave(NOT_ZERO);
        assertThat(refusal.status()).isEqualTo(400);
        shop.sql(Remedies.statement(refusal.json().required("remedy").asString(), "ALTER TABLE"));
        shop.replicate(NOT_ZERO);

        shop.sql(
                "UPDATE t SET v = 'unseen' WHERE id = 2",
                "UPDATE t SET n = 2 WHERE id = 2",
                "UPDATE t SET n = 3 WHERE id = 2",
                "DELETE FROM t WHERE id = 3",
                "UPDATE t SET n = NULL WHERE id = 1");

        assertThat(story(shop.awaitEntries(STREAM, 4))).containsExactly("insert 1", "insert 2", "update 2", "delete 1");
        shop.awaitStreamMatches(STREAM, KEYS, "SELECT * FROM t WHERE n <> 0");
    }

    @Test
    void aStreamOfInsertsAloneNeedsNoOldValues() {
        shop.intoStreams().sql(TABLE, ROWS);
        shop.replicate("""
                {"table": "public.t", "where": "row.n != 0", "allowedOperations": ["INSERT"]}""");

        shop.sql("UPDATE t SET n = 1", "INSERT INTO t VALUES (4, 'd', 0), (5, 'e', 5)");

        assertThat(story(shop.awaitEntries(STREAM, 2))).containsExactly("insert 1", "insert 5");
    }

    @Test
    void decimalsAndLargeIntegersAreJudgedAsTheDatabaseDoes() {
        shop.intoHashes().sql("CREATE TABLE t (id bigint PRIMARY KEY, price numeric)", """
                INSERT INTO t VALUES (9007199254740992, 0), (9007199254740993, 0), (1, 9.99), (2, 9.9900000000000000001),
                    (3, 'NaN'), (4, NULL), (5, 1.50)""");

        shop.replicate("""
                {"table": "public.t", "where": "row.price > 9.99 || row.price == 1.5 || row.id == 9007199254740993"}""");

        shop.awaitHashesMatch(KEYS, "SELECT * FROM t WHERE price > 9.99 OR price = 1.5 OR id = 9007199254740993");
    }

    @Test
    void aFilterOutlivesARenameAndANewOneRemovesWhatTheOldOneLetIn() {
        shop.intoHashes().sql(TABLE, ROWS);
        shop.replicate("""
                {"table": "public.t", "exclude": ["n"], "where": "row.n != 0"}""");
        shop.sql("ALTER TABLE t RENAME n TO m", "INSERT INTO t VALUES (4, 'd', 0), (5, 'e', 5)");
        shop.awaitHashesMatch(KEYS, "SELECT id, v FROM t WHERE m <> 0");

        shop.pipeline().save("""
                {"table": "public.t", "exclude": ["m"], "where": "row.m == 0"}""");

        shop.awaitHashesMatch(KEYS, "SELECT id, v FROM t WHERE m = 0");
    }

    @Test
    void aPatternThatIsSentAgainDoesNotLiftAFilter() {
        shop.intoHashes().sql(TABLE, ROWS);
        shop.pipeline().save(NOT_ZERO);

        shop.replicate("public.*");

        shop.awaitHashesMatch(KEYS, "SELECT * FROM t WHERE n <> 0");
        assertThat(shop.pipeline().statuses()).hasSize(1);
        assertThat(shop.pipeline().states(ENTITY)).containsExactly("ACTIVE");
    }

    @Test
    void operationsThatAreNotAllowedLeaveNoTrace() {
        shop.intoHashes().intoStreams().sql(TABLE, ROWS);
        shop.replicate("""
                {"table": "public.t", "allowedOperations": ["INSERT"]}""");
        shop.sql("CREATE TABLE kept AS TABLE t");

        shop.sql(
                "UPDATE t SET v = 'z'", "DELETE FROM t WHERE id = 1", "TRUNCATE t", "INSERT INTO t VALUES (4, 'd', 0)");

        shop.awaitHashesMatch(KEYS, "TABLE kept UNION ALL TABLE t");
        assertThat(story(shop.awaitEntries(STREAM, 4))).containsExactly("insert 1", "insert 2", "insert 3", "insert 4");
    }
}
