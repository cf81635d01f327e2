package io.millrace.ui.setup;

import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.SettingType;
import io.millrace.model.pipeline.Settings;
import java.util.List;
import java.util.Locale;
import java.util.ResourceBundle;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A setting as a form shows it. Its words are its own {@linkplain Setting#labels labels}, or else come from {@code
 * ui/settings.properties}. One that has none goes by its name.
 *
 * @param value empty unless it is set at this place
 * @param fallback the words for the value that applies while it is not set
 * @param options none for a text or a number
 * @param when another setting and the values for which this one matters
 */
record SettingField(
        String name,
        String label,
        String hint,
        String value,
        String fallback,
        List<Option> options,
        @Nullable String when) {
    private static final ResourceBundle WORDS = ResourceBundle.getBundle("ui.settings", Locale.ROOT);

    /** @param means the value that applies when this option is chosen */
    record Option(String value, String label, String means) {}

    /** The fields of one form, grouped by the section in which they stand. */
    record Groups(List<SettingField> key, List<SettingField> basic, List<SettingField> advanced) {
        static Groups of(List<Setting<?>> settings, Settings own, Settings inherited) {
            Function<String, List<SettingField>> group = name -> settings.stream()
                    .filter(setting -> word(setting, "group", "advanced").equals(name))
                    .map(setting -> SettingField.of(setting, own, inherited))
                    .toList();
            return new Groups(group.apply("key"), group.apply("basic"), group.apply("advanced"));
        }

        public boolean hasAdvancedValues() {
            return advanced.stream().anyMatch(field -> !field.value().isEmpty());
        }
    }

    private static SettingField of(Setting<?> setting, Settings own, Settings inherited) {
        String name = setting.name();
        String fallback = String.valueOf(inherited.get(setting));
        boolean plain = inherited.find(setting).isEmpty();
        String fallbackLabel =
                plain ? word(setting, "default", optionLabel(setting, fallback)) : optionLabel(setting, fallback);
        List<?> values = setting.type() instanceof SettingType.Choice<?> choice
                ? choice.options()
                : setting.type() instanceof SettingType.Flag ? List.of(true, false) : List.of();
        Stream<Option> options = values.stream()
                .map(String::valueOf)
                .map(value -> new Option(value, optionLabel(setting, value), value));
        return new SettingField(
                name,
                word(setting, "label", name),
                word(setting, "hint", ""),
                FormValues.shown(own.texts().get(name)),
                fallbackLabel,
                values.isEmpty()
                        ? List.of()
                        : Stream.concat(Stream.of(new Option("", fallbackLabel + " (default)", fallback)), options)
                                .toList(),
                FormValues.optional(word(setting, "when", "")));
    }

    private static String optionLabel(Setting<?> setting, String value) {
        return word(setting, value, value.equals("true") ? "Yes" : value.equals("false") ? "No" : value);
    }

    private static String word(Setting<?> setting, String part, String otherwise) {
        String key = part.equals("label") ? setting.name() : setting.name() + "." + part;
        return setting.labels().getOrDefault(part, WORDS.containsKey(key) ? WORDS.getString(key) : otherwise);
    }
}
