package io.millrace.service.spec;

import static io.millrace.service.spec.RouteSpec.unless;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.millrace.model.pipeline.Output;
import io.millrace.model.problem.Refusal;
import io.swagger.v3.oas.annotations.media.Schema;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** An {@link Output} as a user describes it. A field that is null has its default. */
@Schema(name = "WireOutput")
public record OutputSpec(
        @Schema(description = "string, hash, json, set, zset, list or invalidate")
        String type,

        String key,
        Output.@Nullable Mode mode,
        @JsonSetter(nulls = Nulls.SET) @Nullable String field,
        @JsonSetter(nulls = Nulls.SET) @Nullable String value,

        @Schema(description = "A number or a template") @JsonSetter(nulls = Nulls.SET) @Nullable
        Object score,

        @Schema(description = "A number or a template") @JsonSetter(nulls = Nulls.SET) @Nullable
        Object ttlSeconds,

        Output.@Nullable Codec keyCodec,
        Output.@Nullable Codec fieldCodec,
        Output.@Nullable Codec valueCodec,
        Output.@Nullable Push push,
        @Nullable Long maxLength,
        @Nullable Boolean unique,
        @Nullable Long repeatAfterMs) {

    /** Describes a saved output, and leaves out what is at its default. */
    public static OutputSpec of(Output output) {
        Output usual = Output.of(output.type(), output.key()).build();
        return new OutputSpec(
                name(output.type()),
                output.key(),
                unless(usual.mode(), output.mode()),
                unless(usual.field(), output.field()),
                unless(usual.value(), output.value()),
                numberOrText(unless(usual.score(), output.score())),
                numberOrText(unless(usual.ttlSeconds(), output.ttlSeconds())),
                unless(usual.keyCodec(), output.keyCodec()),
                unless(usual.fieldCodec(), output.fieldCodec()),
                unless(usual.valueCodec(), output.valueCodec()),
                unless(usual.push(), output.push()),
                unless(usual.maxLength(), output.maxLength()),
                unless(usual.unique(), output.unique()),
                unless(usual.repeatAfterMs(), output.repeatAfterMs()));
    }

    public Output toOutput() {

        List<String> types =
                Arrays.stream(Output.Type.values()).map(OutputSpec::name).toList();
        if (!types.contains(type.toLowerCase(Locale.ROOT))) {
            throw Refusal.invalid("An output has the 'type' " + Refusal.quote(type) + ".", Refusal.suggest(type, types))
                    .at("type");
        }
        if (key.isEmpty()) {
            throw Refusal.invalid("An output has no 'key'.", "Give it one, such as \"customer:{id}\".")
                    .at("key");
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
