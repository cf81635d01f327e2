package io.millrace.transform.expression;

import io.millrace.model.change.Row;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;

/** Converts between JSON text and values, keeping every digit of a number. JSON's null is NULL. */
final class JsonValues {
    private static final JsonFactory JSON = JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(Integer.MAX_VALUE)
                    .maxNumberLength(Integer.MAX_VALUE)
                    .maxTokenCount(ContainerTerms.MAX_ELEMENTS)
                    .build())
            .build();

    private JsonValues() {}

    /** @param quotedDecimals whether the cell is an array of decimals, which holds them as strings */
    static @Nullable Object read(Row row, int cell, boolean quotedDecimals) {
        return read(row.data(), row.start(cell), row.length(cell), quotedDecimals);
    }

    static @Nullable Object read(String text) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        return read(bytes, 0, bytes.length, false);
    }

    private static @Nullable Object read(byte[] data, int start, int length, boolean quotedDecimals) {
        try (JsonParser parser = JSON.createParser(ObjectReadContext.empty(), data, start, length)) {
            if (parser.nextToken() != null) {
                Object value = value(parser, quotedDecimals);
                if (parser.nextToken() == null) {
                    return value;
                }
            }
            throw new EvaluationFailure("the text is not one JSON value");
        } catch (StreamConstraintsException tooLarge) {
            throw new EvaluationFailure("the JSON has too many values, or is nested too deeply");
        } catch (JacksonException invalid) {
            throw new EvaluationFailure("the text is no JSON");
        }
    }

    private static @Nullable Object value(JsonParser parser, boolean quotedDecimals) {
        return switch (parser.currentToken()) {
            case START_OBJECT -> {
                Map<String, @Nullable Object> map = new LinkedHashMap<>();
                for (String name = parser.nextName(); name != null; name = parser.nextName()) {
                    parser.nextToken();
                    map.put(name, value(parser, quotedDecimals));
                }
                yield map;
            }
            case START_ARRAY -> {
                List<@Nullable Object> list = new ArrayList<>();
                while (parser.nextToken() != JsonToken.END_ARRAY) {
                    list.add(value(parser, quotedDecimals));
                }
                yield list;
            }
            case VALUE_STRING -> quotedDecimals ? Numbers.parse(parser.getString()) : parser.getString();
            case VALUE_NUMBER_INT ->
                parser.getNumberType() == JsonParser.NumberType.BIG_INTEGER
                        ? Numbers.decimal(parser.getString())
                        : (Object) parser.getLongValue();
            case VALUE_NUMBER_FLOAT -> Numbers.decimal(parser.getString());
            case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
            default -> null;
        };
    }

    static String write(Object value) {
        StringWriter text = new StringWriter();
        try (JsonGenerator generator = JSON.createGenerator(ObjectWriteContext.empty(), text)) {
            write(value, generator);
        } catch (JacksonException tooDeep) {
            throw new EvaluationFailure("the JSON is nested too deeply");
        }
        return text.toString();
    }

    private static void write(@Nullable Object value, JsonGenerator out) {
        if (value == null) {
            out.writeNull();
        } else if (value instanceof Map<?, ?> map) {
            out.writeStartObject();
            map.forEach((name, member) -> write(member, out.writeName((String) name)));
            out.writeEndObject();
        } else if (value instanceof List<?> list) {
            out.writeStartArray();
            list.forEach(element -> write(element, out));
            out.writeEndArray();
        } else if (value instanceof Boolean || (value instanceof Number number && Numbers.isFinite(number))) {
            out.writeRawValue(TextForms.write(value));
        } else {
            out.writeString(TextForms.write(value));
        }
    }
}
