package io.millrace.service.document.text;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.annotation.Nulls;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.service.spec.SettingsAt;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.Dump;
import org.snakeyaml.engine.v2.api.DumpSettings;
import org.snakeyaml.engine.v2.common.FlowStyle;
import org.snakeyaml.engine.v2.common.ScalarStyle;
import org.snakeyaml.engine.v2.nodes.Tag;
import org.snakeyaml.engine.v2.representer.StandardRepresenter;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.util.DefaultIndenter;
import tools.jackson.core.util.DefaultPrettyPrinter;
import tools.jackson.core.util.Separators;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.deser.ValueDeserializerModifier;
import tools.jackson.databind.introspect.Annotated;
import tools.jackson.databind.introspect.AnnotatedMember;
import tools.jackson.databind.introspect.JacksonAnnotationIntrospector;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.node.ObjectNode;

/**
 * Configures Jackson for documents. A text, list or map that is left out reads as empty, and what is empty or false is
 * not written. A component for which empty and absent differ says so with {@link JsonSetter#nulls}.
 */
public final class DocumentMapper {

    static final JsonMapper MAPPER = mapper();

    private DocumentMapper() {}

    /** Stored digests are made from this JSON, so the same record must always give the same. */
    public static ObjectNode tree(Record value) {
        return MAPPER.valueToTree(value);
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

    private static JsonMapper mapper() {
        JsonSetter.Value emptyForNull = JsonSetter.Value.forValueNulls(Nulls.AS_EMPTY, Nulls.FAIL);
        return JsonMapper.builder()
                .annotationIntrospector(new Annotations())
                .withConfigOverride(String.class, type -> type.setNullHandling(emptyForNull))
                .withConfigOverride(List.class, type -> type.setNullHandling(emptyForNull))
                .withConfigOverride(Map.class, type -> type.setNullHandling(emptyForNull))
                .withConfigOverride(
                        boolean.class,
                        type -> type.setInclude(JsonInclude.Value.construct(JsonInclude.Include.NON_DEFAULT, null)))
                .changeDefaultPropertyInclusion(
                        inclusion -> inclusion.withValueInclusion(JsonInclude.Include.NON_EMPTY))
                .disable(MapperFeature.SORT_PROPERTIES_ALPHABETICALLY)
                .enable(
                        DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES,
                        DeserializationFeature.ACCEPT_SINGLE_VALUE_AS_ARRAY)
                .addModule(new SimpleModule()
                        .addDeserializer(String.class, new FromText<>(text -> text, null, ""))
                        .addDeserializer(Object.class, new FromText<>(text -> text, null, null))
                        .addDeserializer(boolean.class, new FromText<>(Scalars::flag, false, false))
                        .addDeserializer(Boolean.class, new FromText<>(Scalars::flag, null, null))
                        .addDeserializer(
                                Long.class, new FromText<>(text -> Scalars.number(text, 0, Long.MAX_VALUE), null, null))
                        .addDeserializer(AgentKind.class, new FromText<>(Scalars::kind, null, null))
                        .addSerializer(AgentKind.class, new KindWriter())
                        .setDeserializerModifier(new Choices()))
                .build();
    }

    /** Every scalar arrives as the text that was written, so that {@code 0123} and {@code no} can be passwords. */
    private static final class FromText<T> extends ValueDeserializer<T> {
        private final Function<String, T> parse;
        private final @Nullable T ifNull;
        private final @Nullable T empty;

        FromText(Function<String, T> parse, @Nullable T ifNull, @Nullable T empty) {
            this.parse = parse;
            this.ifNull = ifNull;
            this.empty = empty;
        }

        @Override
        public T deserialize(JsonParser input, DeserializationContext context) {
            return parse.apply(Scalars.text(context.readTree(input)));
        }

        @Override
        public @Nullable T getNullValue(DeserializationContext context) {
            return ifNull;
        }

        @Override
        public @Nullable T getEmptyValue(DeserializationContext context) {
            return empty;
        }
    }

    private static final class Choices extends ValueDeserializerModifier {
        @Override
        public ValueDeserializer<?> modifyEnumDeserializer(
                DeserializationConfig config,
                JavaType type,
                BeanDescription.Supplier bean,
                ValueDeserializer<?> usual) {
            List<Enum<?>> values = List.of((Enum<?>[]) type.getRawClass().getEnumConstants());
            return new FromText<>(text -> Scalars.choice(text, values), null, null);
        }
    }

    private static final class KindWriter extends ValueSerializer<AgentKind> {
        @Override
        public void serialize(AgentKind kind, JsonGenerator output, SerializationContext context) {
            output.writeString(kind.spellings().get(0));
        }
    }

    private static final class Annotations extends JacksonAnnotationIntrospector {
        @Override
        public JsonInclude.Value findPropertyInclusion(MapperConfig<?> config, Annotated member) {
            return findSetterInfo(config, member).getValueNulls() == Nulls.DEFAULT
                    ? super.findPropertyInclusion(config, member)
                    : JsonInclude.Value.construct(JsonInclude.Include.NON_NULL, null);
        }

        @Override
        public @Nullable Object findDeserializer(MapperConfig<?> config, Annotated member) {
            SettingsAt settings = member.getAnnotation(SettingsAt.class);
            return settings == null
                    ? super.findDeserializer(config, member)
                    : new SettingsJson(settings.value())
                    .new Reader(
                            member.hasAnnotation(JsonUnwrapped.class)
                                    ? ((AnnotatedMember) member).getDeclaringClass()
                                    : Map.class);
        }

        @Override
        public @Nullable Object findSerializer(MapperConfig<?> config, Annotated member) {
            SettingsAt settings = member.getAnnotation(SettingsAt.class);
            return settings == null
                    ? super.findSerializer(config, member)
                    : new SettingsJson(settings.value()).new Writer(member.hasAnnotation(JsonUnwrapped.class));
        }
    }

    /** Also quotes what only YAML 1.1 needs quoted, so that other tools too take {@code no} for a text. */
    private static final class Quoting extends StandardRepresenter {
        private static final Pattern NEEDS_QUOTES =
                Pattern.compile("(?is)y|n|yes|no|on|off|true|false|null|~|<<|=|[-+.0-9].*|.*[^ -~].*");

        Quoting(DumpSettings settings) {
            super(settings);
            representers.put(
                    String.class,
                    text -> representScalar(
                            Tag.STR,
                            text.toString(),
                            NEEDS_QUOTES.matcher(text.toString()).matches()
                                    ? ScalarStyle.DOUBLE_QUOTED
                                    : ScalarStyle.PLAIN));
        }
    }
}
