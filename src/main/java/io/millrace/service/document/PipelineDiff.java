package io.millrace.service.document;

import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Secret;
import io.millrace.service.document.ApplyResult.Difference;
import io.millrace.service.document.text.DocumentMapper;
import io.millrace.service.document.text.ValueOrReference;
import io.millrace.service.orchestration.OrchestrationSpec;
import io.millrace.service.spec.EntitySpec;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Compares two states of a pipeline as their documents would show them, with each entity written out. */
final class PipelineDiff {
    private static final Pattern NUMBER_OF_SECRET = Pattern.compile("(?<=" + Secret.HIDDEN + ")#[0-9]+");

    /** A secret is compared by its index in this list, so that a change shows and its value does not. */
    private final List<Secret> secrets = new ArrayList<>();

    private final List<Difference> found = new ArrayList<>();

    private PipelineDiff() {}

    record State(Pipeline pipeline, OrchestrationSpec orchestration, AppliedDocument applied) {}

    static List<Difference> between(State before, State after) {
        PipelineDiff differences = new PipelineDiff();
        differences.compare("", differences.parts(before), differences.parts(after));
        return differences.found;
    }

    /** Flattens a state into parts. A list's items go by their names, since their order means nothing. */
    private ObjectNode parts(State state) {
        Pipeline pipeline = state.pipeline();
        DocumentExporter exporter = new DocumentExporter(pipeline);
        ObjectNode parts = DocumentMapper.tree(exporter.outline(state.orchestration(), this::number));
        parts.remove("entities");
        if (pipeline.name().isEmpty()) {
            parts.remove("name");
        }
        for (String list : List.of("targets", "groups", "chains", "schedules")) {
            parts.path(list).forEach(item -> add(parts, list, nameOf(item), item));
            parts.remove(list);
        }
        for (Entity entity : pipeline.entities()) {
            EntitySpec entry = exporter.entry(entity).withRun(DocumentExporter.runs(entity));
            add(parts, "entities", entity.name(), DocumentMapper.tree(entry));
        }
        for (AppliedDocument.FollowedPattern pattern : state.applied().followed()) {
            EntitySpec entry = pattern.entry();
            add(parts, "entities", entry.table(), DocumentMapper.tree(entry));
        }
        return parts;
    }

    private static String nameOf(JsonNode item) {
        return Stream.of("name", "type", "entity", "cron")
                .filter(item::has)
                .map(field -> item.path(field).asString())
                .findFirst()
                .orElse("");
    }

    private static void add(ObjectNode parts, String list, String name, JsonNode item) {
        String path = list + "[" + name + "]";
        for (int number = 2; parts.has(path); number++) {
            path = list + "[" + name + " (" + number + ")]";
        }
        parts.set(path, item);
    }

    private ValueOrReference number(String purpose, Secret secret) {
        if (!secrets.contains(secret)) {
            secrets.add(secret);
        }
        return ValueOrReference.literal(Secret.HIDDEN + "#" + secrets.indexOf(secret));
    }

    private void compare(String path, JsonNode before, JsonNode after) {
        if (before.isObject() && after.isObject()) {
            int foundBefore = found.size();
            Set<String> names = new LinkedHashSet<>(after.propertyNames());
            names.addAll(before.propertyNames());
            names.forEach(
                    name -> compare(path.isEmpty() ? name : path + "." + name, before.path(name), after.path(name)));
            // Computed fields are written in their order.
            if (found.size() > foundBefore || !path.endsWith(".computed")) {
                return;
            }
        }
        if (!before.toString().equals(after.toString())) {
            Difference.Kind kind = before.isMissingNode()
                    ? Difference.Kind.ADDED
                    : after.isMissingNode() ? Difference.Kind.REMOVED : Difference.Kind.CHANGED;
            found.add(new Difference(kind, path, shown(before), shown(after)));
        }
    }

    private static String shown(JsonNode value) {
        return NUMBER_OF_SECRET
                .matcher(value.isString() ? value.asString() : value.toString())
                .replaceAll("");
    }
}
