package io.millrace.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.ApiClient;
import io.millrace.fixture.CommandLineTool;
import io.millrace.fixture.Kubernetes;
import io.millrace.fixture.ScratchFolder;
import io.millrace.fixture.Waits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.core.io.support.PropertiesLoaderUtils;
import tools.jackson.databind.JsonNode;

class ChartIT {
    private static final String STATEFUL_SET = "/apis/apps/v1/namespaces/shop/statefulsets/millrace";
    private static final String PIPELINES = "/api/v1/namespaces/shop/configmaps/millrace-pipelines";

    /** What Helm's templates, its YAML or an editor could each spoil. */
    private static final String AWKWARD_TEXT = """
            \uFEFF  # Zoë's 🌾\r
            name: "{{ .Release.Name }}"\r
            ---
            key: '{{ fail "evaluated" }} ${id} \\n'
            \tpassword: 0123
            run: no \s

            """;

    @ParameterizedTest
    @CsvSource({"false", "true"})
    void passesLintAndRendersTheSameBytesTwice(boolean everything) {
        Chart chart = Chart.with(everything ? Chart.EVERYTHING : "");

        CommandLineTool.HELM
                .run("lint", "--strict", "helm", "--values=" + chart.values())
                .ok();

        assertThat(chart.helm("template").ok())
                .contains("enableServiceLinks: false")
                .isEqualTo(chart.helm("template").ok());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {replicaCount: 2}                                        | needs a shared store
            {replicaCount: 2, storageKey: {secret: s}}               | needs a shared store
            {replicaCount: 2, store: {url: "jdbc:postgresql://a/b"}} | needs a shared key
            {store: {url: "postgresql://a/b"}}                       | /store/url
            {serviceMonitor: {enabled: true}}                        | Set metricsToken.secret
            {alerts: {enabled: true}}                                | Set serviceMonitor.enabled
            {ingress: {enabled: true}}                               | Set ingress.host
            {pipelines: {shop: {name: shop}}}                        | pipelines.shop must be text
            {pipelines: {shop: "n\\0a\\0m\\0e\\0"}}                      | pipelines.shop is not UTF-8
            {pipelines: {../shop: text}}                             | ../shop
            {replicas: 2}                                            | replicas
            {journalMaxSize: 10Gi}                                   | /journalMaxSize
            """)
    void refusesWithTheReason(String values, String reason) {
        CommandLineTool.Result result = Chart.with(values).helm("template");

        assertThat(result.code()).isNotZero();
        assertThat(result.errors()).contains(reason);
    }

    @Test
    void anEmptyPipelineStaysAFileSoThatItFailsAndIsNotPruned() {
        JsonNode files = Chart.with("{prune: true, pipelines: {emptied: '', removed: null}}")
                .render()
                .get("ConfigMap", "millrace-pipelines")
                .path("data");

        assertThat(files.propertyNames()).containsExactly("emptied.yaml");
    }

    @Test
    void runsTheImageOfThisRelease() throws IOException {
        String version = PropertiesLoaderUtils.loadAllProperties("META-INF/build-info.properties")
                .getProperty("build.version");

        assertThat(Pod.container(Chart.with("").render()).required("image").asString())
                .isEqualTo("millrace:" + version);
    }

    @Test
    void eachAlertLinksToItsSectionOfTheRunbook() throws IOException {
        assertThat(Chart.with(Chart.EVERYTHING).render().alerts())
                .allSatisfy(
                        rule -> assertThat(rule.at("/annotations/runbook_url").asString())
                                .isEqualTo("docs/runbook.md#"
                                        + rule.required("alert").asString().toLowerCase(Locale.ROOT)))
                .map(rule -> "## " + rule.required("alert").asString())
                .containsExactlyElementsOf(Files.readAllLines(Path.of("docs/runbook.md")).stream()
                        .filter(line -> line.startsWith("## Millrace"))
                        .toList());
    }

    @Test
    void installsAndUpgradesOnARealApiServer() {
        try (Kubernetes cluster = Kubernetes.start()) {
            String kubeconfig = "--kubeconfig=" + cluster.kubeconfig();
            cluster.create("/api/v1/namespaces", """
                    metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: restricted}}""").ok();
            defineOperatorKind(cluster, "ServiceMonitor");
            defineOperatorKind(cluster, "PrometheusRule");

            Chart.with("").helm("install", kubeconfig).ok();
            JsonNode installed = cluster.get(STATEFUL_SET).ok().json();

            Path file = Chart.write(ScratchFolder.folder("pipeline").resolve("shop.yaml"), AWKWARD_TEXT);
            Chart.with("")
                    .helm("upgrade", kubeconfig, "--set-file=pipelines.shop=" + file)
                    .ok();
            assertThat(cluster.get(PIPELINES).ok().json().at("/data/shop.yaml").asString())
                    .isEqualTo(AWKWARD_TEXT);
            assertThat(cluster.get(STATEFUL_SET).ok().json().required("spec"))
                    .as("a new pipeline restarts no pod")
                    .isEqualTo(installed.required("spec"));

            Chart.with(Chart.EVERYTHING).helm("upgrade", kubeconfig).ok();
            JsonNode upgraded = cluster.get(STATEFUL_SET).ok().json();
            assertThat(upgraded.at("/spec/replicas").asInt()).isEqualTo(2);
            assertThat(cluster.get(PIPELINES).ok().json().path("data")).isEmpty();
            cluster.get("/apis/networking.k8s.io/v1/namespaces/shop/ingresses/millrace")
                    .ok();
            cluster.get("/apis/policy/v1/namespaces/shop/poddisruptionbudgets/millrace")
                    .ok();
            cluster.get("/apis/monitoring.coreos.com/v1/namespaces/shop/prometheusrules/millrace")
                    .ok();

            String pod = podOf(upgraded);
            String pods = "/api/v1/namespaces/shop/pods?dryRun=All";
            cluster.create(pods, pod).ok();
            assertThat(cluster.create(pods, pod.replace("\"runAsNonRoot\":true", "\"runAsNonRoot\":false"))
                            .body())
                    .as("the restricted standard is enforced")
                    .contains("violates PodSecurity");
        }
    }

    /** As the StatefulSet's controller would make it. */
    private static String podOf(JsonNode statefulSet) {
        JsonNode spec = statefulSet.requiredAt("/spec/template/spec").deepCopy();
        spec.withArrayProperty("volumes")
                .addPOJO(Map.of(
                        "name",
                        statefulSet.requiredAt("/spec/volumeClaimTemplates/0/metadata/name"),
                        "persistentVolumeClaim",
                        Map.of("claimName", "data-millrace-0")));
        return ApiClient.JSON.writeValueAsString(Map.of("metadata", Map.of("name", "millrace-0"), "spec", spec));
    }

    /** A stand-in for the Prometheus Operator's definition, which takes any content. */
    private static void defineOperatorKind(Kubernetes cluster, String kind) {
        String plural = kind.toLowerCase(Locale.ROOT) + "s";
        cluster.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", """
                metadata: {name: %2$s.monitoring.coreos.com}
                spec:
                  group: monitoring.coreos.com
                  scope: Namespaced
                  names: {kind: %1$s, plural: %2$s}
                  versions:
                    - name: v1
                      served: true
                      storage: true
                      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
                """.formatted(kind, plural))
                .ok();
        Waits.await()
                .until(() ->
                        cluster.get("/apis/monitoring.coreos.com/v1").body().contains(plural));
    }
}
