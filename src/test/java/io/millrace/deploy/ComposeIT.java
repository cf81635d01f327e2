package io.millrace.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.XReadArgs;
import io.millrace.fixture.ApiClient;
import io.millrace.fixture.CommandLineTool;
import io.millrace.fixture.Loopback;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PostgresDatabase;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.Prometheus;
import io.millrace.fixture.RedisDatabase;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Waits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class ComposeIT {
    private final JsonNode services = ApiClient.JSON
            .readTree(CommandLineTool.COMPOSE
                    .run("--file=docker-compose.yml", "--profile=monitoring", "config", "--format=json")
                    .ok())
            .required("services");

    @Test
    void publishesOnLoopbackOnlyAndMountsFilesThatExist() {
        assertThat(services.propertyNames())
                .containsExactlyInAnyOrder("millrace", "postgres", "redis", "prometheus", "grafana");
        for (JsonNode service : services) {
            assertThat(service.required("ports"))
                    .allSatisfy(
                            port -> assertThat(port.path("host_ip").asString()).isEqualTo(Loopback.HOST));
            assertThat(service.required("volumes"))
                    .filteredOn(volume -> volume.required("type").asString().equals("bind"))
                    .allSatisfy(volume -> assertThat(
                                    Path.of(volume.required("source").asString()))
                            .exists());
        }
        assertThat(CommandLineTool.COMPOSE
                        .run("--file=docker-compose.yml", "config", "--services")
                        .ok()
                        .lines())
                .containsExactlyInAnyOrder("millrace", "postgres", "redis");
    }

    @Test
    void itsPipelineRunsOnItsSeedAndEveryPanelHasData() throws IOException {
        try (PostgresDatabase shop = PostgresServer.shared().createDatabase();
                RedisDatabase redis = RedisServer.shared().createDatabase()) {
            shop.execute(Files.readString(mounted("postgres", "/docker-entrypoint-initdb.d/shop.sql")));

            try (MillraceProcess millrace = MillraceProcess.start(environment(shop, redis));
                    Prometheus prometheus = watch(millrace)) {
                Waits.await().until(() -> redis.commands().xlen("public:orders") == 1000);
                shop.execute("UPDATE customers SET city = 'Turin' WHERE id = 1");
                Waits.await().until(() -> "Turin".equals(redis.commands().hget("public::customers::1", "city")));
                redis.commands().xgroupCreate(XReadArgs.StreamOffset.from("public:orders", "0"), "readers");

                JsonNode dashboard =
                        ApiClient.JSON.readTree(mounted("grafana", "/etc/grafana/dashboards/millrace.json"));
                List<String> queries = dashboard.findValuesAsString("expr");
                assertThat(queries)
                        .hasSizeGreaterThanOrEqualTo(
                                dashboard.required("panels").size());
                for (String query : queries) {
                    awaitData(prometheus, query);
                }
                for (JsonNode variable : dashboard.requiredAt("/templating/list")) {
                    if (variable.required("type").asString().equals("query")) {
                        String query = variable.required("query").asString();
                        awaitData(
                                prometheus, query.replaceFirst("label_values\\((.*), (\\w+)\\)", "count by ($2) ($1)"));
                    }
                }
            }
        }
    }

    /** The service's own, with the addresses of the test's servers for those of the other containers. */
    private Map<String, String> environment(PostgresDatabase shop, RedisDatabase redis) {
        Map<String, String> environment = new HashMap<>();
        services.requiredAt("/millrace/environment")
                .forEachEntry((name, value) -> environment.put(name, value.asString()));
        environment.compute(
                "MILLRACE_PIPELINE_FILES",
                (name, folder) -> mounted("millrace", folder).toString());

        JsonNode postgres = services.requiredAt("/postgres/environment");
        assertThat(environment.put("SHOP_DATABASE", shop.connectionString()))
                .isEqualTo(
                        "postgresql://%s:%s@postgres:5432/%s",
                        postgres.required("POSTGRES_USER").asString(),
                        postgres.required("POSTGRES_PASSWORD").asString(),
                        postgres.required("POSTGRES_DB").asString());
        String ours = "redis://%s/%d".formatted(redis.server().address(), redis.index());
        assertThat(environment.put("SHOP_REDIS", ours)).isEqualTo("redis://redis:6379/0");
        return environment;
    }

    private Prometheus watch(MillraceProcess millrace) throws IOException {
        String configuration = Files.readString(mounted("prometheus", "/etc/prometheus/prometheus.yml"));
        assertThat(configuration).containsOnlyOnce("targets:").contains("targets: [\"millrace:1717\"]");
        return new Prometheus(configuration
                .replace("millrace:1717", Loopback.address(millrace.port()).toString())
                .replace("scrape_interval: 5s", "scrape_interval: 1s"));
    }

    private Path mounted(String service, String target) {
        return services.required(service)
                .required("volumes")
                .valueStream()
                .filter(volume -> volume.required("target").asString().equals(target))
                .map(volume -> Path.of(volume.required("source").asString()))
                .findFirst()
                .orElseThrow();
    }

    private static void awaitData(Prometheus prometheus, String query) {
        String filledIn =
                query.replace("$job", "millrace").replace("$pipeline", "shop").replace("$__rate_interval", "1m");
        Waits.await()
                .untilAsserted(
                        () -> assertThat(prometheus.query(filledIn)).as(query).isNotEmpty());
    }
}
