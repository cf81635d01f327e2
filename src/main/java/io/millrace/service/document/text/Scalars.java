package io.millrace.service.document.text;

import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.SettingType;
import io.millrace.model.problem.Refusal;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Values that are one text. Quotes make no difference, so {@code "5432"} is a port and {@code 0123} a password. */
final class Scalars {
    static final Shape TEXT = new Text();
    static final Shape FLAG = new Flag();

    private Scalars() {}

    static String textAt(Spot spot) {
        if (!(spot.node() instanceof Node.Text)) {
            throw spot.invalid(
                    "One value is expected here, not " + (spot.node() instanceof Node.Items ? "a list." : "fields."),
                    "Put a text in quotes if it begins with { or [.");
        }
        return spot.text()
                .orElseThrow(() -> spot.invalid(
                        "There is no value.",
                        "Give one, or remove it. Put the text null, and one that begins with # or &, in quotes."));
    }

    /** JSON Schema has no flag for letter case. */
    private static ObjectNode inAnyCase(Collection<String> words) {
        String pattern = words.stream()
                .map(word -> word.toLowerCase(Locale.ROOT)
                        .chars()
                        .mapToObj(
                                c -> (c == '_' || c == '-') ? "[_-]" : "[%c%c]".formatted(c, Character.toUpperCase(c)))
                        .collect(Collectors.joining()))
                .collect(Collectors.joining("|", "^(", ")$"));
        return Shape.ofType("string").put("pattern", pattern);
    }

    private static final class Text implements Shape {
        @Override
        public Object read(Spot spot) {
            return textAt(spot);
        }

        @Override
        public JsonNode write(Object value) {
            return value instanceof Long number ? JSON.numberNode(number) : JSON.stringNode(value.toString());
        }

        @Override
        public ObjectNode schema(ObjectNode definitions) {
            return Shape.defined("text", definitions, () -> {
                ObjectNode schema = JSON.objectNode();
                schema.putArray("type").add("string").add("number").add("boolean");
                return schema;
            });
        }
    }

    private static final class Flag implements Shape {
        private static final List<String> TRUE = List.of("true", "yes", "on");
        private static final List<String> FALSE = List.of("false", "no", "off");

        @Override
        public Object read(Spot spot) {
            String text = textAt(spot).strip().toLowerCase(Locale.ROOT);
            if (!TRUE.contains(text) && !FALSE.contains(text)) {
                throw spot.invalid("It cannot be " + Refusal.quote(text) + ".", "It must be true or false.");
            }
            return TRUE.contains(text);
        }

        @Override
        public JsonNode write(Object value) {
            return JSON.booleanNode(Boolean.parseBoolean(value.toString()));
        }

        @Override
        public ObjectNode schema(ObjectNode definitions) {
            List<String> words = Stream.concat(TRUE.stream(), FALSE.stream()).toList();
            return Shape.defined("flag", definitions, () -> Shape.anyOf(Shape.ofType("boolean"), inAnyCase(words)));
        }
    }

    record WholeNumber(long min, long max) implements Shape {
        @Override
        public Object read(Spot spot) {
            String text = textAt(spot);
            SettingType<Long> type = SettingType.number(min, max);
            // Some languages write every number as 3600.0.
            return type.parse(text.replaceFirst("\\.0{1,20}$", ""))
                    .orElseThrow(() -> spot.invalid(
                            "It cannot be " + Refusal.quote(text) + ".", "It must be " + type.expectation() + "."));
        }

        @Override
        public JsonNode write(Object value) {
            return JSON.numberNode(Long.parseLong(value.toString()));
        }

        @Override
        public ObjectNode schema(ObjectNode definitions) {
            ObjectNode number = Shape.ofType("integer").put("minimum", min);
            return Shape.anyOf(
                    max == Long.MAX_VALUE ? number : number.put("maximum", max),
                    Shape.ofType("string").put("pattern", "^[0-9]+$"));
        }
    }

    /** One of an enum's values, in any letter case. */
    record Choice(Map<String, Object> spellings) implements Shape {
        static Choice of(List<? extends Enum<?>> values) {
            Map<String, Object> spellings = new LinkedHashMap<>();
            for (Enum<?> value : values) {
                spellings.putIfAbsent(value instanceof AgentKind ? loose(value.name()) : value.name(), value);
                if (value instanceof AgentKind kind) {
                    spellings.put(kind.tag(), kind);
                }
            }
            return new Choice(spellings);
        }

        @Override
        public Object read(Spot spot) {
            String text = textAt(spot);
            return spellings.entrySet().stream()
                    .filter(spelling -> loose(spelling.getKey()).equals(loose(text)))
                    .map(Map.Entry::getValue)
                    .findFirst()
                    .orElseThrow(() -> spot.invalid(
                            "It cannot be " + Refusal.quote(text) + ".", Refusal.suggest(text, spellings.keySet())));
        }

        @Override
        public JsonNode write(Object value) {
            return JSON.stringNode(value instanceof AgentKind kind ? loose(kind.name()) : value.toString());
        }

        @Override
        public ObjectNode schema(ObjectNode definitions) {
            ObjectNode listed = JSON.objectNode();
            spellings.keySet().forEach(listed.putArray("enum")::add);
            return Shape.anyOf(listed, inAnyCase(spellings.keySet()));
        }

        private static String loose(String text) {
            return text.strip().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }
}
