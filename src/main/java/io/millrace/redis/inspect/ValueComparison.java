package io.millrace.redis.inspect;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.model.change.RowShape;
import io.millrace.model.pipeline.Output;
import io.millrace.redis.format.Codecs;
import io.millrace.redis.format.ParsedOutput;
import io.millrace.redis.format.StoredJson;
import io.millrace.redis.format.Structure;
import io.millrace.redis.format.Template;
import io.millrace.redis.layout.MirrorEncoder.Expected;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Decides whether a value in Redis matches the expected one. A computed value that differs each time, such as the
 * current time, only has to be present.
 */
final class ValueComparison {

    private ValueComparison() {}

    /** @param actual the value, member or score that Redis has */
    static boolean holds(Expected expected, byte[] actual) {
        ParsedOutput parsed = expected.parsed();
        List<byte[]> arguments = expected.arguments();
        if (parsed == null) {
            return Arrays.equals(arguments.get(1), actual);
        }
        if (parsed.structure() == Structure.SET) {
            return true;
        }
        if (parsed.structure() == Structure.ZSET) {
            return varies(parsed.output().score(), parsed)
                    || score(new String(arguments.get(0), UTF_8)) == score(new String(actual, UTF_8));
        }
        return sameValue(parsed, arguments.get(arguments.size() - 1), actual);
    }

    static boolean sameFields(
            Map<String, String> wanted, Map<String, String> actual, RowShape shape, Output.Codec fieldCodec) {
        Map<String, String> known = new HashMap<>(wanted);
        for (String name : varying(shape)) {
            known.computeIfPresent(FieldMaps.text(Codecs.text(fieldCodec, name)), actual::getOrDefault);
        }
        return known.equals(actual);
    }

    static List<String> varying(RowShape shape) {
        return shape.fields().stream()
                .filter(field -> !field.repeatable())
                .map(RowShape.Field::name)
                .toList();
    }

    private static boolean sameValue(ParsedOutput parsed, byte[] wanted, byte[] actual) {
        if (Arrays.equals(wanted, actual) || varies(parsed.output().value(), parsed)) {
            return true;
        }
        List<String> varying = parsed.output().value() == null ? varying(parsed.shape()) : List.of();
        if (parsed.structure() != Structure.JSON && varying.isEmpty()) {
            return false;
        }
        JsonNode one = document(parsed, wanted, varying);
        // A JSON module stores a tree, which may reorder members and turns numbers into doubles.
        return !one.isMissingNode()
                && (parsed.structure() == Structure.JSON
                        ? one.equals(ValueComparison::compareAsModule, document(parsed, actual, varying))
                        : one.equals(document(parsed, actual, varying)));
    }

    private static JsonNode document(ParsedOutput parsed, byte[] stored, List<String> varying) {
        JsonNode document = StoredJson.parse(
                parsed.output().valueCodec() == Output.Codec.JAVA_OBJECT ? Codecs.textInJavaString(stored) : stored);
        return document instanceof ObjectNode object ? object.without(varying) : document;
    }

    private static int compareAsModule(JsonNode one, JsonNode other) {
        boolean exact = !one.isNumber() || !other.isNumber() || (fitsLong(one) && fitsLong(other));
        return (exact
                        ? one.equals(other)
                        : one.decimalValue().doubleValue()
                                == other.decimalValue().doubleValue())
                ? 0
                : 1;
    }

    private static boolean fitsLong(JsonNode number) {
        return number.isInt() || number.isLong();
    }

    private static boolean varies(@Nullable String template, ParsedOutput parsed) {
        return template != null
                && !Template.parse(template).fields(parsed.shape()).stream().allMatch(RowShape.Field::repeatable);
    }

    private static double score(String text) {
        return Double.parseDouble(text.replace("inf", "Infinity"));
    }
}
