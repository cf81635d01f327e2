package io.millrace.acceptance;

import static io.millrace.acceptance.Samples.TABLE;
import static io.millrace.acceptance.Samples.TWO_ROWS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.Scenario;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Columns that an entity reads and does not write. */
class HiddenColumnsIT {
    @AutoClose
    private final Scenario shop = Scenario.create().intoHashes();

    @Test
    void aDeadLetterShowsNoColumnThatTheOutputsKeepOut() {
        shop.sql(TABLE, "INSERT INTO t VALUES (1, '4111111111111111', 0)");
        shop.replicate("""
                {"table": "public.t", "computed": {"last": "mask(row.v, 4)", "share": "1 / row.n"},
                 "outputs": [{"type": "string", "key": "u:{id}", "value": "{last}"}],
                 "settings": {"onExpressionError": "DEAD_LETTER", "deadLetterKey": "aside"}}""");

        assertThat(shop.awaitEntries("aside", 1).toString())
                .contains("1 / row.n")
                .doesNotContain("4111");
    }

    @Test
    void aComputedValueUnderAKeyColumnsNameIsSweptAsItWasWritten() {
        shop.sql(TABLE, TWO_ROWS);
        shop.redis().commands().hset("user:7", "id", "seven");
        shop.replicate("""
                {"table": "public.t", "exclude": ["id"], "computed": {"id": "'u' + string(row.id)"},
                 "outputs": [{"type": "hash", "key": "user:{id}", "unique": true}]}""", """
                {"table": "public.t", "name": "plain", "exclude": ["id"], "computed": {"id": "'u' + string(row.id)"}}""");
        assertThat(shop.redis().commands().exists("user:u1", Samples.key(1))).isEqualTo(2);

        shop.sql("TRUNCATE t");
        shop.await(() -> assertThat(shop.redis().commands().keys("[up]*")).containsExactly("user:7"));
    }

    @Test
    void aRewriteOfAColumnThatOnlyAnExpressionReadsReachesRedis() {
        shop.sql(TABLE, TWO_ROWS);
        shop.replicate("""
                {"table": "public.t", "exclude": ["v"], "computed": {"twice": "row.v + row.v"}}""");
        shop.sql("ALTER TABLE t ALTER v TYPE text USING upper(v)");

        shop.awaitHashesMatch("public::t::", "SELECT id, n, v || v AS twice FROM t");
    }

    @Test
    void aDeleteIsNotLostToAFilterWhoseUpdatesWereLeftOut() {
        shop.sql(TABLE, TWO_ROWS, "ALTER TABLE t REPLICA IDENTITY FULL");
        shop.replicate("""
                {"table": "public.t", "where": "row.n == 0", "allowedOperations": ["INSERT", "DELETE"]}""");
        shop.sql("UPDATE t SET n = 1 WHERE id = 1", "DELETE FROM t WHERE id = 1");

        shop.awaitHashesMatch("t");
    }

    @Test
    void whatCouldNotBeKeptRightIsRefused() {
        shop.sql(
                TABLE,
                "CREATE TABLE keyless (n int, twice int GENERATED ALWAYS AS (2 * n) STORED)",
                "ALTER TABLE keyless REPLICA IDENTITY FULL");

        assertThat(shop.pipeline().trySave("""
                {"table": "public.t", "allowedOperations": ["INSERT", "DELETE"],
                 "outputs": [{"type": "set", "key": "by:{v}", "value": "{id}"}]}""").body()).contains("must see every operation");
        assertThat(shop.pipeline().trySave("""
                {"table": "public.keyless", "outputs": [{"type": "list", "key": "all", "value": "{twice}"}]}""").body()).contains("generated columns");
    }
}
