package io.millrace.deploy;

import io.millrace.fixture.CommandLineTool;
import io.millrace.fixture.ScratchFolder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** The chart with some values, as the release {@code millrace} in the namespace {@code shop}. */
record Chart(Path values) {
    static final YAMLMapper YAML = new YAMLMapper();

    /** Every optional part. */
    static final String EVERYTHING = """
            replicaCount: 2
            adminPassword: {secret: millrace}
            storageKey: {secret: millrace}
            metricsToken: {secret: millrace}
            store: {url: "jdbc:postgresql://store/millrace", password: {secret: millrace}}
            pipelineSecrets: [shop]
            logFormat: json
            tls: {secret: certificate, serverName: millrace.example}
            ingress: {enabled: true, host: millrace.example, className: nginx, tlsSecret: certificate}
            serviceMonitor: {enabled: true, labels: {release: prometheus}}
            alerts: {enabled: true}
            dashboard: {enabled: true}
            podDisruptionBudget: {enabled: true}
            imagePullSecrets: [{name: registry}]
            serviceAccountName: millrace
            podLabels: {team: data}
            podAnnotations: {note: "1"}
            nodeSelector: {disk: fast}
            tolerations: [{key: data, operator: Exists}]
            env: [{name: LOGGING_LEVEL_IO_MILLRACE, value: DEBUG}]
            envFrom: [{secretRef: {name: sign-on}}]
            volumes: [{name: plugins, configMap: {name: plugins}}]
            volumeMounts: [{name: plugins, mountPath: /plugins}]
            """;

    static Chart with(String values) {
        return new Chart(write(ScratchFolder.folder("values").resolve("values.yaml"), values));
    }

    /** @param command {@code template}, {@code install} or {@code upgrade} */
    CommandLineTool.Result helm(String command, String... further) {
        Stream<String> usual = Stream.of(command, "millrace", "helm", "--namespace=shop", "--values=" + values);
        return CommandLineTool.HELM.run(Stream.concat(usual, Stream.of(further)).toArray(String[]::new));
    }

    Rendered render(String... further) {
        return new Rendered(YAML.readerFor(JsonNode.class)
                .<JsonNode>readValues(helm("template", further).ok())
                .readAll());
    }

    /** As Kubernetes does: a reader sees the old text or the new. */
    static Path write(Path file, String text) {
        try {
            Path folder = Files.createDirectories(file.getParent());
            return Files.move(Files.writeString(folder.resolve("..new"), text), file, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    record Rendered(List<JsonNode> objects) {
        JsonNode get(String kind, String name) {
            return objects.stream()
                    .filter(object -> object.path("kind").asString().equals(kind)
                            && object.at("/metadata/name").asString().equals(name))
                    .findFirst()
                    .orElseThrow(() -> new AssertionError("The chart has no " + kind + " named " + name));
        }

        JsonNode pod() {
            return get("StatefulSet", "millrace").requiredAt("/spec/template/spec");
        }

        List<JsonNode> alerts() {
            return get("PrometheusRule", "millrace")
                    .requiredAt("/spec/groups/0/rules")
                    .valueStream()
                    .toList();
        }
    }
}
