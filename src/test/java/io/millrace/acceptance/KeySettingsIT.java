package io.millrace.acceptance;

import static io.millrace.acceptance.Samples.ENTITY;
import static io.millrace.acceptance.Samples.TABLE;
import static io.millrace.acceptance.Samples.TWO_ROWS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.ApiClient.Response;
import io.millrace.fixture.FaultyProxy;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.RedisDatabase;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Scenario;
import io.millrace.model.pipeline.Settings;
import java.util.Map;
import org.junit.jupiter.api.Test;

class KeySettingsIT {
    @Test
    void variablesWorkInEveryKeySettingAndBracesAroundAColumnAreRefused() {
        try (Scenario shop = Scenario.create().intoHashes()) {
            String streams =
                    shop.pipeline().addAgent("redis-streams", shop.redis().credentials());
            shop.sql(TABLE, TWO_ROWS);
            assertThat(refusal(shop.pipeline().trySave(entity("'scope': '${tenant}'"))))
                    .contains("scope", "variable 'tenant'");
            assertThat(refusal(shop.pipeline().trySave(entity("'keyMapping': {'prefix': 'lang:{n}'}"))))
                    .contains("keyMapping.prefix", "column 'n'", "keyMapping.keys", "${n}", "{${tag}}");
            shop.pipeline().configure(streams, "{\"streamKeyTemplate\": \"events:{v}\"}");
            assertThat(refusal(shop.pipeline().trySave(ENTITY))).contains("streamKeyTemplate", "column 'v'", "where");

            setVariables(shop, Map.of("tenant", "acme", "tag", "n", "odd", "{scope}"))
                    .ok();
            shop.pipeline()
                    .configure(streams, "{\"streamKeyTemplate\": \"{${tag}}:{tag}:${odd}:{scope}:{collection}\"}");
            shop.replicate(entity("'scope': '${tenant}', 'collection': '{${tag}}'"));
            shop.awaitHashesMatch("acme::{n}::", "SELECT * FROM t");
            shop.awaitEntries("{n}:{tag}:{scope}:acme:{n}", 2);

            assertThat(refusal(setVariables(shop, Map.of("tag", "n", "odd", ""))))
                    .contains("variable 'tenant'");
            setVariables(shop, Map.of("tenant", "zeta", "tag", "n", "odd", "")).ok();
            shop.awaitHashesMatch("zeta::{n}::", "SELECT * FROM t");
            shop.await(() -> assertThat(shop.redis().hashes("acme::")).isEmpty());
        }
    }

    @Test
    void twoPipelinesMayNotShareAStreamAndANameEvenUnderTwoAddresses() {
        try (RedisDatabase redis = RedisServer.shared().createDatabase();
                FaultyProxy otherAddress =
                        FaultyProxy.before(RedisServer.shared().port());
                Scenario first = on(redis).intoHashes().intoStreams();
                Scenario second = on(redis)) {
            first.sql(TABLE);
            second.sql(TABLE);
            first.pipeline().save(ENTITY);
            String streams = second.pipeline().addAgent("redis-streams", redis.credentials());
            assertThat(refusal(second.pipeline().trySave(ENTITY)))
                    .contains("named 'public.t'", "pipelines", "public:t");

            second.pipeline()
                    .tryCredentials(streams, redis.credentials("", otherAddress.address(), Settings.NONE))
                    .ok();
            assertThat(refusal(second.pipeline().trySave(ENTITY))).contains("named 'public.t'");
            second.pipeline().save(entity("'entityName': 'second.t'"));

            second.pipeline().addAgent("redis", redis.credentials("", otherAddress.address(), Settings.NONE));
            assertThat(refusal(second.pipeline().trySave(entity("'entityName': 'hashes', 'target': 'redis'"))))
                    .contains("could write the same key");
            second.pipeline().save(entity("'entityName': 'hashes', 'target': 'redis', 'scope': 'second'"));
        }
    }

    private static Scenario on(RedisDatabase redis) {
        return Scenario.on(MillraceProcess.shared(), PostgresServer.shared().createDatabase(), redis);
    }

    private static String entity(String fields) {
        return ("{'table': 'public.t', " + fields + "}").replace('\'', '"');
    }

    private static Response setVariables(Scenario shop, Map<String, String> variables) {
        return shop.api().put(shop.pipeline().path(""), Map.of("variables", variables));
    }

    private static String refusal(Response answer) {
        assertThat(answer.status()).as(answer.body()).isEqualTo(400);
        return answer.body();
    }
}
