package io.millrace.ui.setup;

import io.millrace.model.pipeline.SettingType;
import io.millrace.model.problem.Refusal;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Between a form's texts and what is stored. */
final class FormValues {
    /** A blank field means "not set", so an empty text needs a spelling. */
    private static final String EMPTY = "\"\"";

    private FormValues() {}

    /** One line of a list of names with values. */
    record Pair(String name, String value) {}

    static String shown(@Nullable String stored) {
        return stored == null ? "" : stored.isEmpty() ? EMPTY : stored;
    }

    static @Nullable String optional(String typed) {
        return typed.isEmpty() ? null : typed.equals(EMPTY) ? "" : typed;
    }

    /** The settings that are set. */
    static Map<String, String> settings(Map<String, String> typed) {
        Map<String, String> settings = new HashMap<>();
        typed.forEach(
                (name, text) -> Optional.ofNullable(optional(text)).ifPresent(value -> settings.put(name, value)));
        return settings;
    }

    /** 0 if it is blank. */
    static long number(String label, String typed, long most) {
        SettingType<Long> type = SettingType.number(0, most);
        return typed.isBlank()
                ? 0
                : type.parse(typed)
                        .orElseThrow(() -> Refusal.invalid(
                                label + " cannot be " + Refusal.quote(typed) + ".",
                                "It must be " + type.expectation() + "."));
    }

    static List<Pair> pairs(Map<String, String> stored) {
        return stored.entrySet().stream()
                .map(entry -> new Pair(entry.getKey(), entry.getValue()))
                .toList();
    }

    /** In their order, without the lines that were left blank. */
    static Map<String, String> map(String what, List<Pair> pairs) {
        Map<String, String> map = new LinkedHashMap<>();
        for (Pair pair : pairs) {
            if (pair.name().isBlank() && pair.value().isBlank()) {
                continue;
            }
            if (pair.name().isBlank() || map.put(pair.name().strip(), pair.value()) != null) {
                throw Refusal.invalid(
                        pair.name().isBlank()
                                ? "A " + what + " has no name."
                                : "Two " + what + "s are named " + Refusal.quote(pair.name()) + ".",
                        "Give each a name of its own.");
            }
        }
        return map;
    }
}
