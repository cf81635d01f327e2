package io.millrace.source.postgres.value;

import io.millrace.model.change.DataType;
import java.util.Locale;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.json.JsonMapper;

/** Converts Millrace's text for a value back into one that PostgreSQL reads, to look a row up by its key. */
public final class InputText {
    private static final Pattern BEFORE_CHRIST = Pattern.compile("(-\\d+|0000)(-.*)");

    private InputText() {}

    public static String of(PgType type, String value) {
        return switch (type.dataType()) {
            case BOOLEAN, SHORT, INT, LONG, FLOAT, DOUBLE, LOCAL_TIME, OFFSET_TIME -> value;
            case STRING, BIG_DECIMAL ->
                type.money() == null ? value : type.money().toInput(value);
            case BYTE_ARRAY -> "\\x" + value;
            case LOCAL_DATE, LOCAL_DATE_TIME, OFFSET_DATE_TIME -> dateOrTimestamp(value);
            case MAP -> type.hstore() ? hstore(value) : value;
            case ARRAY -> array(Objects.requireNonNull(type.element()), value);
        };
    }

    private static String dateOrTimestamp(String value) {
        Matcher early = BEFORE_CHRIST.matcher(value);
        if (early.matches()) {
            return String.format(Locale.ROOT, "%04d%s BC", 1 - Integer.parseInt(early.group(1)), early.group(2));
        }
        return value.startsWith("+") ? value.substring(1) : value;
    }

    private static String hstore(String json) {
        StringJoiner pairs = new StringJoiner(",");
        try (JsonParser parser = JsonMapper.shared().createParser(json)) {
            parser.nextToken();
            while (parser.nextToken() == JsonToken.PROPERTY_NAME) {
                String key = quoted(parser.currentName());
                pairs.add(key + "=>"
                        + (parser.nextToken() == JsonToken.VALUE_NULL ? "NULL" : quoted(parser.getString())));
            }
        }
        return pairs.toString();
    }

    private static String array(PgType element, String json) {
        char[] characters = json.toCharArray();
        try (JsonParser parser = JsonMapper.shared().createParser(characters)) {
            parser.nextToken();
            return dimension(element, parser, json);
        }
    }

    private static String dimension(PgType element, JsonParser parser, String json) {
        StringJoiner items = new StringJoiner(String.valueOf(element.delimiter()), "{", "}");
        boolean nested = element.dataType() == DataType.MAP || element.dataType() == DataType.ARRAY;
        for (JsonToken token = parser.nextToken(); token != JsonToken.END_ARRAY; token = parser.nextToken()) {
            if (token == JsonToken.VALUE_NULL) {
                items.add("NULL");
            } else if (nested) {
                int start = (int) parser.currentTokenLocation().getCharOffset();
                parser.skipChildren().finishToken();
                int end = (int) parser.currentLocation().getCharOffset();
                items.add(quoted(of(element, json.substring(start, end))));
            } else if (token == JsonToken.START_ARRAY) {
                items.add(dimension(element, parser, json));
            } else {
                items.add(quoted(of(element, parser.getString())));
            }
        }
        return items.toString();
    }

    private static String quoted(String text) {
        return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    }
}
