package io.millrace.redis.format;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dk.brics.automaton.Automaton;
import dk.brics.automaton.RegExp;
import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.pipeline.KeyNaming;
import io.millrace.model.pipeline.Setting.BinaryEncoding;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The pattern of the default hash's keys: a literal head, the key columns between separators, and a literal tail. */
public record KeyPattern(String head, List<Column> columns, String separator, String tail, BinaryEncoding binary)
        implements KeyShape {
    private static final String DATE = "([0-9]{4}|[+\\-][0-9]{4,9})\\-[01][0-9]\\-[0-3][0-9]";
    private static final String TIME = "[0-9]{2,3}:[0-5][0-9]:[0-5][0-9](\\.[0-9]*[1-9])?";
    private static final String OFFSET = "(Z|[+\\-][0-9]{2}:[0-9]{2}(:[0-9]{2})?)";
    private static final String DECIMAL = "\\-?(0|[1-9][0-9]*)(\\.[0-9]+)?";
    private static final String NOT_FINITE = "|NaN|\\-?Infinity";
    private static final String ENDLESS = "|\\-?infinity";

    // These automata are slow to build. Threads can share them, because concatenation copies its operands.
    private static final Automaton SHORTS = integer(Short.MIN_VALUE, Short.MAX_VALUE);
    private static final Automaton INTS = integer(Integer.MIN_VALUE, Integer.MAX_VALUE);
    private static final Automaton LONGS = integer(Long.MIN_VALUE, Long.MAX_VALUE);

    public static KeyPattern of(KeyNaming naming, List<Column> columns, BinaryEncoding binary) {
        String head = naming.prefix().isEmpty()
                ? Stream.of(naming.scope(), naming.collection())
                        .filter(part -> !part.isBlank())
                        .map(part -> part + KeyNaming.DEFAULT_SEPARATOR)
                        .collect(Collectors.joining())
                : naming.prefix() + naming.separator();
        String tail = naming.suffix().isEmpty() ? "" : naming.separator() + naming.suffix();
        return new KeyPattern(head, List.copyOf(columns), naming.separator(), tail, binary);
    }

    public static KeyPattern exactly(String key) {
        return new KeyPattern(key, List.of(), "", "", BinaryEncoding.HEX);
    }

    /** Returns the texts before, between and after the columns, as {@link Template#literals} does. */
    public List<String> literals() {
        return Stream.of(List.of(head), Collections.nCopies(Math.max(0, columns.size() - 1), separator), List.of(tail))
                .flatMap(List::stream)
                .toList();
    }

    /** Whether that column's values get a backslash before each backslash and separator character. */
    boolean escapes(Column column) {
        return columns.size() > 1 && !separator.isEmpty() && isFreeText(column);
    }

    @Override
    public String glob() {
        return quoteGlob(head) + (columns.isEmpty() ? "" : "*") + quoteGlob(tail);
    }

    public static String quoteGlob(String text) {
        return text.replaceAll("[*?\\[\\]\\\\]", "\\\\$0");
    }

    @Override
    public Automaton language() {
        Automaton language = literal(head);
        for (int i = 0; i < columns.size(); i++) {
            language = language.concatenate(literal(i == 0 ? "" : separator)).concatenate(values(columns.get(i)));
        }
        return language.concatenate(literal(tail));
    }

    boolean isFreeText(Column column) {
        return switch (column.type()) {
            case STRING -> !isUuid(column);
            case ARRAY, MAP -> true;
            case BYTE_ARRAY -> binary != BinaryEncoding.HEX;
            default -> false;
        };
    }

    private Automaton values(Column column) {
        return switch (column.type()) {
            case STRING -> isUuid(column) ? regex("[0-9a-f]{8}(\\-[0-9a-f]{4}){3}\\-[0-9a-f]{12}") : text(column);
            case BOOLEAN -> regex("true|false");
            case SHORT -> SHORTS;
            case INT -> INTS;
            case LONG -> LONGS;
            case FLOAT, DOUBLE -> regex(DECIMAL + "([eE][+\\-]?[0-9]+)?" + NOT_FINITE);
            case BIG_DECIMAL -> regex(DECIMAL + NOT_FINITE);
            case LOCAL_DATE -> regex(DATE + ENDLESS);
            case LOCAL_TIME -> regex(TIME);
            case LOCAL_DATE_TIME -> regex(DATE + "T" + TIME + ENDLESS);
            case OFFSET_TIME -> regex(TIME + OFFSET);
            case OFFSET_DATE_TIME -> regex(DATE + "T" + TIME + "Z" + ENDLESS);
            case BYTE_ARRAY -> binary(column);
            case ARRAY -> text(column).intersection(regex("\\[.*\\]"));
            case MAP -> text(column);
        };
    }

    private Automaton binary(Column column) {
        String digit = escapes(column) && separator.equals("/") ? "([A-Za-z0-9+]|\\\\/)" : "[A-Za-z0-9+/]";
        return switch (binary) {
            case HEX -> regex("([0-9a-f]{2})*");
            case BASE64 -> regex("(D{4})*(D{2}==|D{3}=)?".replace("D", digit));
            case RAW -> text(column);
        };
    }

    private Automaton text(Column column) {
        String special = "\\\\\\" + (separator.isEmpty() ? '\\' : separator.charAt(0));
        return escapes(column) ? regex("([^" + special + "]|\\\\[" + special + "])*") : Automaton.makeAnyString();
    }

    private static boolean isUuid(Column column) {
        return column.type() == DataType.STRING && column.sourceType().equals("uuid");
    }

    private static Automaton integer(long min, long max) {
        Automaton negative = Automaton.makeMaxInteger(Long.toString(min).substring(1));
        return Automaton.minimize(Automaton.makeMaxInteger(Long.toString(max))
                .union(literal("-").concatenate(negative))
                .intersection(regex("0|\\-?[1-9][0-9]*")));
    }

    static Automaton literal(String text) {
        return Automaton.makeString(new String(text.getBytes(UTF_8), ISO_8859_1));
    }

    private static Automaton regex(String expression) {
        return new RegExp(expression, RegExp.NONE).toAutomaton();
    }
}
