package io.millrace.deploy;

import io.millrace.fixture.ProjectedVolume;
import io.millrace.fixture.ScratchFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.util.FileSystemUtils;
import tools.jackson.databind.JsonNode;

/** Does the kubelet's part for a rendered chart: its environment, and its volumes under a folder that stands for the root. */
final class Pod {
    private final Path root = ScratchFolder.folder("pod");
    private final Map<String, String> environment = new HashMap<>();

    /** @param secrets by name, then by key */
    Pod(Chart.Rendered chart, Map<String, Map<String, String>> secrets) throws IOException {
        for (JsonNode variable : container(chart).required("env")) {
            JsonNode reference = variable.at("/valueFrom/secretKeyRef");
            environment.put(
                    variable.required("name").asString(),
                    reference.isMissingNode()
                            ? underRoot(chart, variable.required("value").stringValue())
                            : secrets.get(reference.required("name").asString())
                                    .get(reference.required("key").asString()));
        }
        update(chart, secrets);
    }

    static JsonNode container(Chart.Rendered chart) {
        return chart.pod().requiredAt("/containers/0");
    }

    Map<String, String> environment() {
        return environment;
    }

    void update(Chart.Rendered chart, Map<String, Map<String, String>> secrets) throws IOException {
        for (JsonNode mount : container(chart).required("volumeMounts")) {
            Path folder = Files.createDirectories(
                    Path.of(root + mount.required("mountPath").asString()));
            for (JsonNode volume : chart.pod().required("volumes")) {
                if (volume.required("name").equals(mount.required("name")) && !volume.has("emptyDir")) {
                    FileSystemUtils.deleteRecursively(ProjectedVolume.swap(folder, filesOf(volume, chart, secrets)));
                }
            }
        }
    }

    private Map<String, String> filesOf(
            JsonNode volume, Chart.Rendered chart, Map<String, Map<String, String>> secrets) {
        if (volume.has("secret")) {
            return secrets.get(volume.at("/secret/secretName").asString());
        }
        Map<String, String> files = new HashMap<>();
        chart.get("ConfigMap", volume.at("/configMap/name").asString())
                .required("data")
                .forEachEntry((name, text) -> files.put(name, underRoot(chart, text.stringValue())));
        return files;
    }

    /** Moves the paths that lie on a volume. Any other would be on the read-only root, and is left to fail. */
    private String underRoot(Chart.Rendered chart, String text) {
        List<String> mounts = container(chart).required("volumeMounts").findValuesAsString("mountPath");
        return text.replaceAll("(?<=^|\\s|:)(?:" + String.join("|", mounts) + ")\\b", root + "$0");
    }
}
