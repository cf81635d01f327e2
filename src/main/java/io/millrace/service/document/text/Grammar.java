package io.millrace.service.document.text;

import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.api.Dump;
import org.snakeyaml.engine.v2.api.DumpSettings;
import org.snakeyaml.engine.v2.common.FlowStyle;
import org.snakeyaml.engine.v2.common.ScalarStyle;
import org.snakeyaml.engine.v2.nodes.Tag;
import org.snakeyaml.engine.v2.representer.StandardRepresenter;
import tools.jackson.core.util.DefaultIndenter;
import tools.jackson.core.util.DefaultPrettyPrinter;
import tools.jackson.core.util.Separators;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Reads, writes and describes one type of record. */
public final class Grammar<T extends Record> {
    /** Fields that mean nothing at the top: an editor's pointer to the schema, and places for anchors. */
    private static final String IGNORED = "^(\\$schema|x-.*)$";

    private final Class<T> type;
    private final RecordShape shape;

    public Grammar(Class<T> type) {
        this.type = type;
        shape = RecordShape.of(type);
    }

    public T read(Spot root) {
        for (String name : Shape.namesAt(root)) {
            if (!name.matches(IGNORED)) {
                Shape.refuseUnknown(root, name, shape.names());
            }
        }
        return type.cast(shape.readOwn(root));
    }

    public ObjectNode write(T value) {
        return (ObjectNode) shape.write(value);
    }

    public ObjectNode schema(String title) {
        ObjectNode definitions = Shape.JSON.objectNode();
        ObjectNode schema = Shape.JSON
                .objectNode()
                .put("$schema", "https://json-schema.org/draft/2020-12/schema")
                .put("title", title)
                .setAll(shape.ownSchema(definitions));
        schema.putObject("patternProperties").put(IGNORED, true);
        return schema.set("$defs", definitions);
    }

    public static String json(JsonNode tree) {
        DefaultPrettyPrinter printer = new DefaultPrettyPrinter(
                        Separators.createDefaultInstance().withObjectNameValueSpacing(Separators.Spacing.AFTER))
                .withObjectIndenter(new DefaultIndenter("  ", "\n"));
        return JsonMapper.shared().writer().with(printer).writeValueAsString(tree) + "\n";
    }

    public static String yaml(JsonNode tree) {
        DumpSettings settings = DumpSettings.builder()
                .setDefaultFlowStyle(FlowStyle.BLOCK)
                .setIndicatorIndent(2)
                .setIndentWithIndicator(true)
                .setSplitLines(false)
                .build();
        return new Dump(settings, new Quoting(settings))
                .dumpToString(JsonMapper.shared().treeToValue(tree, Object.class));
    }

    /** Also quotes what only YAML 1.1 needs quoted, so that other tools too take {@code no} for a text. */
    private static final class Quoting extends StandardRepresenter {
        private static final Pattern DOUBTFUL =
                Pattern.compile("(?is)y|n|yes|no|on|off|true|false|null|~|<<|=|[-+.0-9].*|.*[^ -~].*");

        Quoting(DumpSettings settings) {
            super(settings);
            representers.put(
                    String.class,
                    text -> representScalar(
                            Tag.STR,
                            text.toString(),
                            DOUBTFUL.matcher(text.toString()).matches()
                                    ? ScalarStyle.DOUBLE_QUOTED
                                    : ScalarStyle.PLAIN));
        }
    }
}
