package io.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.RedisContents;
import io.millrace.fixture.Scenario;
import org.junit.jupiter.api.Test;

/** Edits that move an output between APPEND and MIRROR. */
class OutputModesIT {
    @Test
    void aMirrorSweepsWhatWasAppendedAndCannotBeGivenUpWithItsKeysLeft() {
        try (Scenario shop = Scenario.create().intoHashes()) {
            shop.sql("""
                    CREATE TABLE t (id int PRIMARY KEY, ssn text);
                    INSERT INTO t VALUES (1, 'secret'), (2, 'secret')""");
            String appended = """
                    {"table": "public.t", "outputs": [
                      {"type": "hash", "mode": "APPEND", "key": "t:{id}"},
                      {"type": "set", "mode": "APPEND", "key": "seen", "value": "{id}"}]}""";
            shop.replicate(appended);
            shop.sql("DELETE FROM t WHERE id = 1");

            shop.pipeline().save("""
                    {"table": "public.t", "exclude": ["ssn"], "outputs": [
                      {"type": "hash", "key": "t:{id}"},
                      {"type": "set", "mode": "APPEND", "key": "seen", "value": "{id}"}]}""");
            shop.await(() -> assertThat(RedisContents.of(shop.redis()))
                    .containsExactly("hash t:2 id 2", "set seen 1", "set seen 2"));
            shop.awaitState("ACTIVE");

            assertThat(shop.pipeline().trySave(appended).body())
                    .contains("no mirrored output left", "t:{id}", "delete the entity");
            shop.api().delete(shop.pipeline().path("/entities/public.t")).ok();
            shop.pipeline().save(appended);
        }
    }
}
