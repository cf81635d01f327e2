package io.millrace.service.validation;

import io.millrace.model.pipeline.Output;
import io.millrace.model.pipeline.Route;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What a user asks of a route beyond its columns and its key.
 *
 * @param where empty for all rows
 * @param computed expressions by name, in the order in which they are written
 */
public record Shaping(String where, Map<String, String> computed, List<Output> outputs, List<EmbedDraft> embeds) {
    public static final Shaping NONE = new Shaping("", Map.of(), List.of(), List.of());

    /** What gives the same route again. */
    public static Shaping of(Route route) {
        Map<String, String> computed = new LinkedHashMap<>();
        route.mapping()
                .computed()
                .forEach(value -> computed.put(value.name(), value.expression().text()));
        return new Shaping(
                route.mapping().filter().map(filter -> filter.text()).orElse(""),
                computed,
                route.outputs(),
                route.mapping().embeds().stream().map(EmbedDraft::of).toList());
    }

    boolean hasExpressionsOf(Shaping other) {
        return where.equals(other.where)
                && List.copyOf(computed.entrySet()).equals(List.copyOf(other.computed.entrySet()));
    }
}
