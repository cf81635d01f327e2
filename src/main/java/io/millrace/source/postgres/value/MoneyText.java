package io.millrace.source.postgres.value;

import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Converts the {@code money} within a type's text. The server stores a count of the currency's smallest unit, and
 * Millrace's sessions have it printed as cents of a dollar, whatever the currency. This turns each into the amount, and
 * back.
 */
public sealed interface MoneyText {
    /** Converts the server's text of a whole value, such as {@code $1,234.56}, to one with plain amounts. */
    String toAmounts(String printed);

    /** Reverses {@link #toAmounts}, giving a text that the server reads as the same value. */
    String toInput(String amounts);

    /** Returns a text that is equal for two instances that convert alike. Baselines store it. */
    String form();

    /** @param scale how many decimals the database's currency has */
    record Amount(int scale) implements MoneyText {
        private static final Pattern PRINTED = Pattern.compile("-?\\$[\\d,]+\\.\\d\\d");
        private static final Pattern PLAIN = Pattern.compile("-?\\d+(\\.\\d+)?");
        private static final Pattern DECORATION = Pattern.compile("[$,]");
        private static final int PRINTED_SCALE = 2;

        @Override
        public String toAmounts(String printed) {
            return PRINTED.matcher(printed).matches()
                    ? new BigDecimal(DECORATION.matcher(printed).replaceAll(""))
                            .scaleByPowerOfTen(PRINTED_SCALE - scale)
                            .toPlainString()
                    : printed;
        }

        @Override
        public String toInput(String amounts) {
            return PLAIN.matcher(amounts).matches()
                    ? new BigDecimal(amounts)
                            .scaleByPowerOfTen(scale - PRINTED_SCALE)
                            .toPlainString()
                    : amounts;
        }

        @Override
        public String form() {
            return String.valueOf(scale);
        }
    }

    /**
     * A composite, range or array with money inside.
     *
     * @param items for a composite, the fields that hold money, by their index; otherwise the item type, under 0
     */
    record Container(Syntax syntax, Map<Integer, MoneyText> items) implements MoneyText {
        @Override
        public String toAmounts(String printed) {
            return convert(printed, MoneyText::toAmounts);
        }

        @Override
        public String toInput(String amounts) {
            return convert(amounts, MoneyText::toInput);
        }

        @Override
        public String form() {
            return items.entrySet().stream()
                    .map(item -> item.getKey() + ":" + item.getValue().form())
                    .collect(Collectors.joining(",", "(", ")"));
        }

        private String convert(String text, BiFunction<MoneyText, String, String> conversion) {
            StringBuilder out = new StringBuilder();
            int field = 0;
            int at = 0;
            while (at < text.length()) {
                char next = text.charAt(at);
                if (syntax.isPunctuation(next)) {
                    field += next == ',' && syntax == Syntax.COMPOSITE ? 1 : 0;
                    out.append(next);
                    at++;
                    continue;
                }
                StringBuilder value = new StringBuilder();
                int end = readItem(text, at, value);
                MoneyText item = items.get(field);
                String converted = item == null ? value.toString() : conversion.apply(item, value.toString());
                out.append(converted.contentEquals(value) ? text.substring(at, end) : syntax.write(converted));
                at = end;
            }
            return out.toString();
        }

        /** Returns where the item ends. */
        private int readItem(String text, int start, StringBuilder value) {
            boolean quoted = false;
            int at = start;
            while (at < text.length() && (quoted || !syntax.isPunctuation(text.charAt(at)))) {
                char next = text.charAt(at++);
                if (at < text.length() && (next == '\\' || (quoted && next == '"' && text.charAt(at) == '"'))) {
                    value.append(text.charAt(at++));
                } else if (next == '"') {
                    quoted = !quoted;
                } else {
                    value.append(next);
                }
            }
            return at;
        }
    }

    /** How the server prints each kind of container. A multirange is a list of ranges in braces. */
    enum Syntax {
        COMPOSITE("(),", "\"\""),
        RANGE("{}[](),", "\"\""),
        ARRAY("{},", "\\\"");

        private static final List<Character> ALWAYS_QUOTED = List.of('"', '\\', ' ', '\t', '\n', '\r', '\f', '\013');

        private final String punctuation;
        private final String escapedQuote;

        Syntax(String punctuation, String escapedQuote) {
            this.punctuation = punctuation;
            this.escapedQuote = escapedQuote;
        }

        boolean isPunctuation(char character) {
            return punctuation.indexOf(character) >= 0;
        }

        String write(String item) {
            return item.chars().anyMatch(each -> isPunctuation((char) each) || ALWAYS_QUOTED.contains((char) each))
                    ? '"' + item.replace("\\", "\\\\").replace("\"", escapedQuote) + '"'
                    : item;
        }
    }
}
