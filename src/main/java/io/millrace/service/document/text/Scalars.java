package io.millrace.service.document.text;

import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.SettingType;
import io.millrace.model.problem.ProblemException;
import io.millrace.model.problem.Refusal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** Reads a text as the type of its field. Quotes make no difference, so {@code "5432"} is a port. */
public final class Scalars {

    public static final List<String> TRUE = List.of("true", "yes", "on");
    public static final List<String> FALSE = List.of("false", "no", "off");

    private Scalars() {}

    /** Returns the values by their names. Of several with one name, the first counts. */
    public static Map<String, Enum<?>> spellings(List<? extends Enum<?>> values) {
        Map<String, Enum<?>> spellings = new LinkedHashMap<>();
        values.forEach(value -> spellings.putIfAbsent(value.name(), value));
        return spellings;
    }

    static AgentKind kind(String text) {
        return AgentKind.find(text).orElseThrow(() -> cannotBe(text, Refusal.suggest(text, kindSpellings())));
    }

    public static List<String> kindSpellings() {
        return AgentKind.all().stream()
                .flatMap(kind -> kind.spellings().stream())
                .toList();
    }

    static String text(JsonNode node) {
        if (node.isNull()) {
            throw noValue();
        }
        if (!node.isString()) {
            throw Refusal.invalid(
                    "One value is expected here, not " + (node.isArray() ? "a list." : "fields."),
                    "Put a text in quotes if it begins with { or [.");
        }
        return node.stringValue();
    }

    static ProblemException noValue() {
        return Refusal.invalid(
                "There is no value.",
                "Give one, or remove it. Put the text null, and one that begins with # or &, in quotes.");
    }

    static boolean flag(String text) {
        if (!TRUE.contains(loose(text)) && !FALSE.contains(loose(text))) {
            throw cannotBe(text, "It must be true or false.");
        }
        return TRUE.contains(loose(text));
    }

    static long number(String text, long min, long max) {
        SettingType<Long> type = SettingType.number(min, max);
        // Some languages write every number as 3600.0.
        return type.parse(text.replaceFirst("\\.0{1,20}$", ""))
                .orElseThrow(() -> cannotBe(text, "It must be " + type.expectation() + "."));
    }

    static Enum<?> choice(String text, List<? extends Enum<?>> values) {
        Map<String, Enum<?>> spellings = spellings(values);
        return spellings.entrySet().stream()
                .filter(spelling -> loose(spelling.getKey()).equals(loose(text)))
                .findFirst()
                .orElseThrow(() -> cannotBe(text, Refusal.suggest(text, spellings.keySet())))
                .getValue();
    }

    private static ProblemException cannotBe(String text, String remedy) {
        return Refusal.invalid("It cannot be " + Refusal.quote(text) + ".", remedy);
    }

    private static String loose(String text) {
        return text.strip().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
