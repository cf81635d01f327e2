package io.millrace.document.wire;

import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.millrace.pipeline.Output;
import io.millrace.pipeline.Refusal;
import io.swagger.v3.oas.annotations.media.Schema;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One of an entity's {@code outputs}. */
public record WireOutput(
        @Schema(description = "string, hash, json, set, zset, list or invalidate")
        String type,

        String key,
        Output.@Nullable Mode mode,
        @JsonSetter(nulls = Nulls.SET) @Nullable String field,
        @JsonSetter(nulls = Nulls.SET) @Nullable String value,

        @Schema(description = "A number or a template") @Nullable
        Object score,

        @Schema(description = "A number or a template") @Nullable
        Object ttlSeconds,

        Output.@Nullable Codec keyCodec,
        Output.@Nullable Codec fieldCodec,
        Output.@Nullable Codec valueCodec,
        Output.@Nullable Push push,
        @Nullable Long maxLength,
        @Nullable Boolean unique,
        @Nullable Long repeatAfterMs,
        @JsonAnySetter @Schema(hidden = true) Map<String, @Nullable Object> others) {

    /** Without what is at its default. */
    public static Map<String, Object> show(Output output) {
        Map<String, @Nullable Object> usual =
                fields(Output.of(output.type(), output.key()).build());
        Map<String, Object> shown = new LinkedHashMap<>();
        shown.put("type", name(output.type()));
        shown.put("key", output.key());
        fields(output).forEach((name, value) -> {
            if (value != null && !value.equals(usual.get(name))) {
                shown.put(name, value);
            }
        });
        return shown;
    }

    private static Map<String, @Nullable Object> fields(Output output) {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        fields.put("mode", output.mode());
        fields.put("field", output.field());
        fields.put("value", output.value());
        fields.put("score", numberOrText(output.score()));
        fields.put("ttlSeconds", numberOrText(output.ttlSeconds()));
        fields.put("keyCodec", output.keyCodec());
        fields.put("fieldCodec", output.fieldCodec());
        fields.put("valueCodec", output.valueCodec());
        fields.put("push", output.push());
        fields.put("maxLength", output.maxLength());
        fields.put("unique", output.unique());
        fields.put("repeatAfterMs", output.repeatAfterMs());
        return fields;
    }

    public Output toOutput() {
        ShortForm.refuseUnknown(others.keySet(), "An output", ShortForm.fieldsOf(WireOutput.class));
        List<String> types =
                Arrays.stream(Output.Type.values()).map(WireOutput::name).toList();
        if (!types.contains(type.toLowerCase(Locale.ROOT))) {
            throw Refusal.invalid(
                    "An output has the 'type' " + Refusal.quote(type) + ".", Refusal.suggest(type, types));
        }
        if (key.isEmpty()) {
            throw Refusal.invalid("An output has no 'key'.", "Give it one, such as \"customer:{id}\".");
        }
        return Output.of(Output.Type.valueOf(type.toUpperCase(Locale.ROOT)), key)
                .mode(mode)
                .field(field)
                .value(value)
                .score(template("score", score))
                .ttlSeconds(template("ttlSeconds", ttlSeconds))
                .codecs(keyCodec, fieldCodec, valueCodec)
                .push(push)
                .maxLength(maxLength)
                .unique(unique)
                .repeatAfterMs(repeatAfterMs)
                .build();
    }

    private static @Nullable String template(String name, @Nullable Object given) {
        if (given == null || given instanceof String) {
            return (String) given;
        }
        if (given instanceof Number) {
            return given instanceof BigDecimal ? given.toString().replaceFirst("\\.0+$", "") : given.toString();
        }
        throw Refusal.invalid(
                "An output's '" + name + "' has the wrong type.",
                "Give a number, or a template such as \"{balance}\".");
    }

    private static @Nullable Object numberOrText(@Nullable String template) {
        return template != null && template.matches("0|[1-9][0-9]{0,14}") ? Long.valueOf(template) : template;
    }

    private static String name(Output.Type type) {
        return type.name().toLowerCase(Locale.ROOT);
    }
}
