package io.millrace.redis.format;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dk.brics.automaton.Automaton;
import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.RowShape;
import io.millrace.model.pipeline.Output.Codec;
import io.millrace.model.pipeline.Setting.BinaryEncoding;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/**
 * The set of all texts that a template can produce.
 *
 * @param columns the column for each of the template's names
 */
public record TemplatePattern(Template template, List<Column> columns, Codec codec, BinaryEncoding binary)
        implements KeyShape {

    /** The length of a serialized Java string's header: the magic number, the version, a tag and the text's length. */
    private static final int JAVA_HEADER = 7;

    /** A name that the shape lacks counts as any text. */
    public static TemplatePattern of(Template template, RowShape shape, Codec codec, BinaryEncoding binary) {
        List<Column> columns = template.names().stream()
                .map(name -> Template.find(name, shape)
                        .map(RowShape.Field::column)
                        .orElse(new Column(Column.UNKNOWN_ID, name, DataType.STRING, "text", true)))
                .toList();
        return new TemplatePattern(template, columns, codec, Codecs.binary(codec, binary));
    }

    /**
     * Whether that value could contain the literal that follows it, and so is escaped where rows must be told apart.
     */
    boolean escapes(int name) {
        return name < columns.size() - 1 && !template.literals().get(name + 1).isEmpty() && isFreeText(name);
    }

    /**
     * Whether different values always give different texts. For that, the end of each but the last must be unambiguous.
     */
    public boolean tellsValuesApart() {
        for (int name = 0; name < columns.size() - 1; name++) {
            String next = template.literals().get(name + 1);
            if (escapes(name)
                    ? next.startsWith("\\")
                    : !isPrefixFree(values(name).concatenate(KeyPattern.literal(next)))) {
                return false;
            }
        }
        return true;
    }

    private static boolean isPrefixFree(Automaton words) {
        return words.intersection(words.concatenate(Automaton.makeAnyChar().repeat(1)))
                .isEmpty();
    }

    @Override
    public String head() {
        return isPlain() ? template.head() : "";
    }

    @Override
    public Automaton language() {
        if (isTyped()) {
            return Automaton.makeAnyString();
        }
        Automaton language = switch (codec) {
            case STRING, BYTE -> Automaton.makeEmptyString();
            case JSON -> Automaton.makeChar('"');
            case JAVA_OBJECT ->
                Automaton.makeString("\254\355\0\5t")
                        .concatenate(Automaton.makeAnyChar().repeat(2, 2));
        };
        for (int name = 0; name < columns.size(); name++) {
            language = language.concatenate(literal(name)).concatenate(values(name));
        }
        return language.concatenate(literal(columns.size()))
                .concatenate(KeyPattern.literal(codec == Codec.JSON ? "\"" : ""));
    }

    @Override
    public String glob() {
        return glob(KeyPattern::quoteGlob);
    }

    /** @param quote escapes a literal, so that it is not read as a pattern */
    public String glob(UnaryOperator<String> quote) {
        if (isTyped()) {
            return "*";
        }
        // A codec escapes some characters in its own way, so a star stands for those.
        String body = template.literals().stream()
                .map(literal -> isPlain()
                        ? quote.apply(literal)
                        : Arrays.stream(literal.split("[^ -~]|[\"\\\\]", -1))
                                .map(quote)
                                .collect(Collectors.joining("*")))
                .collect(Collectors.joining("*"));
        return switch (codec) {
            case STRING, BYTE -> body;
            case JSON -> "?" + body + "?";
            case JAVA_OBJECT -> "?".repeat(JAVA_HEADER) + body;
        };
    }

    private boolean isPlain() {
        return codec == Codec.STRING || codec == Codec.BYTE;
    }

    private boolean isTyped() {
        return !isPlain() && template.isOneColumn();
    }

    private Automaton literal(int index) {
        String coded = new String(Codecs.text(codec, template.literals().get(index)), ISO_8859_1);
        return Automaton.makeString(
                switch (codec) {
                    case STRING, BYTE -> coded;
                    case JSON -> coded.substring(1, coded.length() - 1);
                    case JAVA_OBJECT -> coded.substring(JAVA_HEADER);
                });
    }

    private Automaton values(int name) {
        return isFreeText(name) ? Automaton.makeAnyString() : alone(name).language();
    }

    private boolean isFreeText(int name) {
        return alone(name).isFreeText(columns.get(name));
    }

    private KeyPattern alone(int name) {
        return new KeyPattern("", List.of(columns.get(name)), "", "", binary);
    }
}
