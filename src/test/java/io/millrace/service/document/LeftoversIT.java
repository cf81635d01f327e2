package io.millrace.service.document;

import static io.millrace.service.document.Shop.CUSTOMERS;
import static io.millrace.service.document.Shop.ORDERS;
import static io.millrace.service.document.Shop.apply;
import static io.millrace.service.document.Shop.awaitStates;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.ApiClient;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PipelineClient;
import io.millrace.fixture.RedisDatabase;
import io.millrace.fixture.RedisServer;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** An entity that a document has removed comes back, onto what it left in Redis. */
class LeftoversIT {
    private static final String HASH_OUTPUT = """
              - {table: public.customers, name: lookup, target: redis, outputs: {type: hash, key: "c:{id}"}, %s}
            """;

    private final ApiClient api = MillraceProcess.shared().api();
    private final Shop shop = Shop.create();
    private PipelineClient pipeline;

    @BeforeEach
    void copyAndRemove() {
        String computed = "computed: {twice: row.id * 2}";
        String document = shop.document(CUSTOMERS) + "    " + computed + "\n" + HASH_OUTPUT.formatted(computed);
        pipeline = new PipelineClient(
                () -> api,
                apply(api, document).ok().json().required("pipelineId").asString());
        awaitStates(pipeline, "ACTIVE", "ACTIVE");
        apply(api, shop.document(ORDERS) + "    run: false\n").ok();
        shop.database().execute("DELETE FROM customers WHERE id = 2");
    }

    @AfterEach
    void removeAll() {
        pipeline.delete();
        shop.close();
    }

    @Test
    void itsHashesLoseTheFieldsOfTheFormerMapping() {
        apply(api, shop.document(CUSTOMERS) + "    exclude: [card]\n" + HASH_OUTPUT.formatted("exclude: [card]"))
                .ok();
        awaitStates(pipeline, "ACTIVE", "ACTIVE");

        Map<String, String> ada = Map.of("id", "1", "name", "Ada");
        assertThat(shop.redis().hashes("public::customers::").values()).containsExactly(ada);
        assertThat(shop.redis().hashes("c:").values()).containsExactly(ada);
    }

    @Test
    void aTargetThatIsAddedLaterIsSweptOnlyIfItIsOneThatComesBack() {
        String document = shop.document(CUSTOMERS);
        try (RedisDatabase other = RedisServer.shared().createDatabase()) {
            other.commands().hset("public::customers::9", "id", "9");
            String withOther = withTarget(other, document);
            applyAndAwait(document);

            applyAndAwait(withOther);
            assertThat(other.hashes("public::")).containsOnlyKeys("public::customers::1", "public::customers::9");

            applyAndAwait(document);
            applyAndAwait(withOther);
            assertThat(other.hashes("public::")).containsOnlyKeys("public::customers::1");
        }
    }

    @Test
    void itSweepsAndMarksAlsoIfACommandStartsItLater() {
        String document = shop.document(ORDERS) + """
                  - {table: public.customers, run: false}
                chains: {entity: public.customers, after: public.orders}
                run: true
                """;
        apply(api, document).ok();
        awaitStates(pipeline, "ACTIVE", "HOLD");
        assertThat(apply(api, document).ok().json().required("changes")).isEmpty();

        pipeline.start(CUSTOMERS);
        awaitStates(pipeline, "ACTIVE", "ACTIVE");

        assertThat(shop.operationsSoFar()).containsExactly("insert", "insert", "truncate", "insert");
        assertThat(shop.redis().commands().keys("public::customers::*")).containsExactly("public::customers::1");
    }

    @Test
    void aSweepThatIsOwedOutlastsANewTargetAndSparesIt() {
        String document = shop.document(CUSTOMERS) + "    run: false\n";
        try (RedisDatabase other = RedisServer.shared().createDatabase()) {
            other.commands().hset("public::customers::9", "id", "9");
            apply(api, document).ok();
            apply(api, withTarget(other, document)).ok();

            pipeline.start(CUSTOMERS);
            awaitStates(pipeline, "ACTIVE");

            assertThat(shop.redis().commands().keys("public::customers::*")).containsExactly("public::customers::1");
            assertThat(other.hashes("public::")).containsOnlyKeys("public::customers::1", "public::customers::9");
        }
    }

    private String withTarget(RedisDatabase other, String document) {
        return document.replace(
                "entities:",
                "  - {name: other, connectionString: '%s'}\nentities:"
                        .formatted(new Shop(shop.database(), other).redisUrl()));
    }

    private void applyAndAwait(String document) {
        apply(api, document).ok();
        awaitStates(pipeline, "ACTIVE");
    }
}
