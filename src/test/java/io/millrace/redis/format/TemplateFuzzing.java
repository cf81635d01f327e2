package io.millrace.redis.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.pipeline.Output.Codec;
import io.millrace.model.pipeline.Setting.BinaryEncoding;
import java.util.List;
import java.util.Map;

/** The fuzz target for the templates of keys and values. */
public final class TemplateFuzzing {
    /** The value looks like a column and a variable, and must stay text. */
    private static final Map<String, String> VARIABLES = Map.of("v", "}{leak}${v}{", "empty", "");

    private TemplateFuzzing() {}

    public static void template(byte[] input) {
        String text = new String(input, UTF_8);
        Template template = Template.parse(Template.substitute(text, VARIABLES));

        if (!text.contains("leak")) {
            assertThat(template.names()).noneMatch(name -> name.contains("leak"));
        }
        assertThat(Template.parse(spell(template))).isEqualTo(template);
        // The first letter of a name chooses the column's type.
        List<Column> columns = template.names().stream()
                .map(name -> new Column(1, name, pick(DataType.values(), name.charAt(0)), "any", true))
                .toList();
        TemplatePattern pattern =
                new TemplatePattern(template, columns, pick(Codec.values(), input.length), BinaryEncoding.HEX);
        assertThat(pattern.glob()).isNotNull();
        pattern.tellsValuesApart();
        assertThat(pattern.language().isEmpty()).isFalse();
    }

    private static <T> T pick(T[] choices, int number) {
        return choices[number % choices.length];
    }

    private static String spell(Template template) {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < template.literals().size(); i++) {
            text.append(template.literals().get(i).replace("{", "{{").replace("}", "}}"));
            text.append(i < template.names().size() ? "{" + template.names().get(i) + "}" : "");
        }
        return text.toString();
    }
}
