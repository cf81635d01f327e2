package io.millrace.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.ApiClient;
import io.millrace.fixture.Certificates;
import io.millrace.fixture.FaultyProxy;
import io.millrace.fixture.HttpsMillrace;
import io.millrace.fixture.Loopback;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PostgresDatabase;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.Prometheus;
import io.millrace.fixture.RedisDatabase;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.ScratchFolder;
import io.millrace.fixture.SharedStore;
import io.millrace.fixture.Waits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;
import org.junit.jupiter.api.Test;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.pem.PemSslStoreBundle;
import org.springframework.boot.ssl.pem.PemSslStoreDetails;
import tools.jackson.databind.JsonNode;

/** The jar in the environment and with the files that the chart renders, watched by Prometheus with the chart's alerts. */
class ChartedServiceIT {
    private static final String METRICS_TOKEN = "metrics-token-of-the-chart";
    private static final Pattern SELECTOR = Pattern.compile("[a-z_]+\\{[^}]*}");

    private static final String VALUES = """
            replicaCount: 2
            adminPassword: {secret: millrace}
            storageKey: {secret: millrace}
            metricsToken: {secret: millrace}
            store: {url: "%s", username: postgres, password: {secret: millrace}}
            logFormat: json
            serviceMonitor: {enabled: true}
            alerts: {enabled: true, lagSeconds: 1}
            pipelineSecrets: [shop]
            pipelines:
              shop: |
                name: charted-shop
                source:
                  connectionString: postgresql://postgres@%s/%s
                  password: {file: /etc/millrace/secrets/shop/database}
                targets:
                  - connectionString: redis://%s/%d
                entities:
                  - table: public.customers
            """;

    @Test
    void runsReloadsLogsAndAlerts() throws IOException {
        try (SharedStore store = new SharedStore();
                PostgresDatabase shop = PostgresServer.shared().createDatabase();
                RedisDatabase redis = RedisServer.shared().createDatabase();
                FaultyProxy toRedis = FaultyProxy.before(redis.server().port())) {
            shop.execute(
                    "CREATE TABLE customers (id int PRIMARY KEY); INSERT INTO customers VALUES (1)",
                    "CREATE TABLE orders (id int PRIMARY KEY); INSERT INTO orders VALUES (1)");
            String values = VALUES.formatted(
                    store.url(shop.server().address()),
                    shop.server().address(),
                    shop.name(),
                    toRedis.address(),
                    redis.index());
            Chart.Rendered chart = Chart.with(values).render();
            Pod pod = new Pod(chart, secrets("an-outdated-password"));

            try (MillraceProcess millrace = MillraceProcess.start(pod.environment());
                    Prometheus prometheus = watch(millrace, chart)) {
                Waits.await().until(() -> millrace.log().contains("password authentication failed"));
                assertProbesPass(millrace, chart);

                pod.update(chart, secrets(PostgresServer.PASSWORD));
                awaitKey(redis, "public::customers::1");
                Chart.Rendered upgraded =
                        Chart.with(values + "      - table: public.orders\n").render();
                pod.update(upgraded, secrets(PostgresServer.PASSWORD));
                awaitKey(redis, "public::orders::1");

                Waits.await().untilAsserted(() -> {
                    assertEverySelectorFindsSeries(prometheus, chart);
                    assertThat(prometheus.alerts()).isEmpty();
                });

                assertThat(Chart.with(values)
                                .render("--set=alerts.retainedGigabytes=0")
                                .alerts())
                        .filteredOn(rule -> rule.required("alert").asString().equals("MillraceRetainedWal"))
                        .singleElement()
                        .satisfies(rule -> Waits.await()
                                .until(() -> !prometheus
                                        .query(rule.required("expr").asString())
                                        .isEmpty()));

                redis.commands().flushdb();
                awaitAlert(prometheus, "MillraceRebuild", "public.orders of the pipeline charted-shop");
                shop.execute("DROP TABLE orders");
                awaitAlert(prometheus, "MillraceEntityError", "public.orders of the pipeline charted-shop");
                assertLogsAreJsonAbout(millrace, "public.orders");

                toRedis.stall();
                pod.update(Chart.with(values + "    tabel: x\n").render(), secrets(PostgresServer.PASSWORD));
                awaitAlert(prometheus, "MillracePipelineFileError", "shop.yaml");
                awaitAlert(prometheus, "MillraceLag", "public.customers of the pipeline charted-shop");
                assertProbesPass(millrace, chart);

                millrace.kill();
                awaitAlert(prometheus, "MillraceDown", "No replica");
            }
        }
    }

    @Test
    void aLoneReplicaSpeaksHttpsAndTakesARenewedCertificate() throws IOException {
        Chart.Rendered chart = Chart.with("tls: {secret: certificate}").render();
        Pod pod = new Pod(chart, certificate(Certificates.shared()));
        pod.environment().put("SPRING_SSL_BUNDLE_WATCH_FILE_QUIETPERIOD", "100ms");
        JsonNode probe = Pod.container(chart).requiredAt("/readinessProbe/httpGet");

        try (HttpsMillrace millrace = new HttpsMillrace(pod.environment())) {
            assertThat(probe.required("scheme").asString()).isEqualTo("HTTPS");
            assertThat(millrace.send(millrace.request(probe.required("path").asString()))
                            .statusCode())
                    .isEqualTo(200);

            Certificates renewed = Certificates.create();
            pod.update(chart, certificate(renewed));

            SSLSocketFactory trustingTheRenewed = SslBundle.of(new PemSslStoreBundle(
                            null,
                            PemSslStoreDetails.forCertificate(
                                    renewed.authority().toString())))
                    .createSslContext()
                    .getSocketFactory();
            Waits.await().ignoreException(SSLHandshakeException.class).untilAsserted(() -> {
                try (SSLSocket socket = (SSLSocket) trustingTheRenewed.createSocket(Loopback.HOST, millrace.port())) {
                    socket.startHandshake();
                }
            });
        }
    }

    private static Map<String, Map<String, String>> certificate(Certificates certificates) throws IOException {
        return Map.of(
                "certificate",
                Map.of(
                        "tls.crt", Files.readString(certificates.serverCertificate()),
                        "tls.key", Files.readString(certificates.serverKey())));
    }

    private static Map<String, Map<String, String>> secrets(String databasePassword) {
        return Map.of(
                "millrace",
                Map.of(
                        "admin-password",
                        "admin-password-of-the-chart",
                        "storage-key",
                        "storage-key-of-the-chart",
                        "metrics-token",
                        METRICS_TOKEN,
                        "store-password",
                        PostgresServer.PASSWORD),
                "shop",
                Map.of("database", databasePassword));
    }

    /** As the Prometheus Operator would set it up from the ServiceMonitor and the PrometheusRule, only more often. */
    private static Prometheus watch(MillraceProcess millrace, Chart.Rendered chart) {
        Path rules = Chart.write(
                ScratchFolder.folder("rules").resolve("rules.yml"),
                chart.get("PrometheusRule", "millrace").required("spec").toString());
        JsonNode endpoint = chart.get("ServiceMonitor", "millrace").requiredAt("/spec/endpoints/0");
        return new Prometheus(
                """
                global: {evaluation_interval: 250ms}
                rule_files: ["%s"]
                scrape_configs:
                  - job_name: millrace
                    scrape_interval: 1s
                    metrics_path: %s
                    authorization: {credentials: %s}
                    static_configs: [{targets: ["%s"], labels: {namespace: shop, pod: millrace-0}}]
                """.formatted(rules, endpoint.required("path"), METRICS_TOKEN, Loopback.address(millrace.port())));
    }

    private static void assertProbesPass(MillraceProcess millrace, Chart.Rendered chart) {
        for (String probe : List.of("startupProbe", "livenessProbe", "readinessProbe")) {
            millrace.anonymous()
                    .get(Pod.container(chart)
                            .requiredAt("/" + probe + "/httpGet/path")
                            .asString())
                    .ok();
        }
    }

    private static void assertEverySelectorFindsSeries(Prometheus prometheus, Chart.Rendered chart) {
        for (JsonNode rule : chart.alerts()) {
            assertThat(SELECTOR.matcher(rule.required("expr").asString())
                            .results()
                            .map(MatchResult::group))
                    .isNotEmpty()
                    .allSatisfy(selector ->
                            assertThat(prometheus.query(selector)).as(selector).isNotEmpty());
        }
    }

    private static void assertLogsAreJsonAbout(MillraceProcess millrace, String entity) {
        assertThat(millrace.log().lines().map(ApiClient.JSON::readTree))
                .anyMatch(line -> line.path("level").asString().equals("ERROR")
                        && line.path("pipeline").asString().equals("charted-shop")
                        && line.path("entity").asString().equals(entity));
    }

    private static void awaitAlert(Prometheus prometheus, String name, String inSummary) {
        Waits.await()
                .untilAsserted(() -> assertThat(prometheus.alerts())
                        .as(name)
                        .anyMatch(alert -> alert.at("/labels/alertname")
                                        .asString()
                                        .equals(name)
                                && alert.at("/annotations/summary").asString().contains(inSummary)));
    }

    private static void awaitKey(RedisDatabase redis, String key) {
        Waits.await().until(() -> redis.commands().exists(key) == 1);
    }
}
