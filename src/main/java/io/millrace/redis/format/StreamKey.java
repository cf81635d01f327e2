package io.millrace.redis.format;

import io.millrace.model.pipeline.KeyNaming;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Settings;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Names an entity's stream. */
public final class StreamKey {
    private static final Set<String> PLACEHOLDERS = Set.of("prefix", "scope", "collection", "entity");
    private static final Pattern BRACED = Pattern.compile("(\\$?)\\{([^{}]+)}");

    private StreamKey() {}

    public static boolean isPlaceholder(String name) {
        return PLACEHOLDERS.contains(name);
    }

    /** @param variables the values for the variables in the stream key template */
    public static String of(String entityName, KeyNaming naming, Settings settings, Map<String, String> variables) {
        String verbatim = settings.get(Setting.STREAM_KEY);
        if (!verbatim.isBlank()) {
            return verbatim;
        }
        String prefix = settings.get(Setting.STREAM_KEY_PREFIX);
        String template = settings.get(Setting.STREAM_KEY_TEMPLATE);
        if (template.isBlank()) {
            return Stream.of(prefix, naming.scope(), naming.collection())
                    .filter(part -> !part.isBlank())
                    .collect(Collectors.joining(":"));
        }
        Map<String, String> values = Map.of(
                "prefix", prefix, "scope", naming.scope(), "collection", naming.collection(), "entity", entityName);
        // The template is filled in one pass, so that a table named "{entity}" keeps its name.
        return BRACED.matcher(template).replaceAll(found -> {
            String name = found.group(2);
            return Matcher.quoteReplacement(
                    !found.group(1).isEmpty() && variables.containsKey(name)
                            ? variables.get(name)
                            : found.group(1) + values.getOrDefault(name, "{" + name + "}"));
        });
    }
}
