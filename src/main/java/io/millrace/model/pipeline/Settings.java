package io.millrace.model.pipeline;

import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * The settings that a user gave, read through the typed {@link Setting} constants.
 *
 * @param texts by name; the edge has checked each against the catalogue
 */
public record Settings(Map<String, String> texts) {
    public static final Settings NONE = new Settings(Map.of());

    public Settings {
        texts = Collections.unmodifiableMap(new TreeMap<>(texts));
    }

    public <T> T get(Setting<T> setting) {
        return find(setting).orElse(setting.fallback());
    }

    /** Empty unless the user gave it. */
    public <T> Optional<T> find(Setting<T> setting) {
        return Optional.ofNullable(texts.get(setting.name())).flatMap(setting.type()::parse);
    }

    public <T> Settings with(Setting<T> setting, T value) {
        Map<String, String> changed = new TreeMap<>(texts);
        changed.put(setting.name(), String.valueOf(value));
        return new Settings(changed);
    }

    /** An agent's settings, overridden by those of these that its kind knows. */
    public Settings over(Agent agent) {
        Map<String, String> merged = new TreeMap<>(agent.settings().texts());
        for (Setting<?> setting : agent.kind().settings()) {
            find(setting).ifPresent(value -> merged.put(setting.name(), String.valueOf(value)));
        }
        return new Settings(merged);
    }
}
