package io.millrace.ui.setup;

import io.millrace.model.pipeline.Output;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An {@link Output} in a form. What does not apply to its type is absent. */
record OutputForm(
        Output.@Nullable Type type,
        Output.@Nullable Mode mode,
        String key,
        String field,
        String value,
        String score,
        String ttlSeconds,
        Output.@Nullable Codec keyCodec,
        Output.@Nullable Codec fieldCodec,
        Output.@Nullable Codec valueCodec,
        Output.@Nullable Push push,
        String maxLength,
        boolean unique,
        String repeatAfterMs) {
    static final OutputForm NEW = of(Output.of(Output.Type.STRING, "").build());

    static OutputForm of(Output output) {
        return new OutputForm(
                output.type(),
                output.mode(),
                output.key(),
                FormValues.shown(output.field()),
                FormValues.shown(output.value()),
                FormValues.shown(output.score()),
                FormValues.shown(output.ttlSeconds()),
                output.keyCodec(),
                output.fieldCodec(),
                output.valueCodec(),
                output.push(),
                output.maxLength() == 0 ? "" : String.valueOf(output.maxLength()),
                output.unique(),
                output.repeatAfterMs() == 0 ? "" : String.valueOf(output.repeatAfterMs()));
    }

    Output toOutput() {
        return Output.of(Objects.requireNonNullElse(type, Output.Type.STRING), key)
                .mode(mode)
                .field(FormValues.optional(field))
                .value(FormValues.optional(value))
                .score(FormValues.optional(score.strip()))
                .ttlSeconds(FormValues.optional(ttlSeconds.strip()))
                .codecs(keyCodec, fieldCodec, valueCodec)
                .push(push)
                .maxLength(FormValues.number("The length of a list", maxLength, Long.MAX_VALUE))
                .unique(unique)
                .repeatAfterMs(FormValues.number("The delay of a repeat", repeatAfterMs, Long.MAX_VALUE))
                .build();
    }
}
