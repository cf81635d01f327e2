package io.millrace.model.pipeline;

import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One Redis structure that an entity writes for each row. The texts are templates, as the user wrote them.
 *
 * @param field null for one field per column, and for anything but a hash
 * @param value null for the whole row
 * @param score null for 1
 * @param ttlSeconds a number or one column; null for the entity's setting
 * @param maxLength of a list; 0 for no limit
 * @param unique the user's word that no two rows ever share this output's place
 * @param repeatAfterMs when an invalidation is made once more; 0 for never
 */
public record Output(
        Type type,
        Mode mode,
        String key,
        @Nullable String field,
        @Nullable String value,
        @Nullable String score,
        @Nullable String ttlSeconds,
        Codec keyCodec,
        Codec fieldCodec,
        Codec valueCodec,
        Push push,
        long maxLength,
        boolean unique,
        long repeatAfterMs) {

    public static Builder of(Type type, String key) {
        return new Builder(type, key);
    }

    /** Returns the output with each of its templates put through the function. */
    public Output mapTemplates(UnaryOperator<String> function) {
        return new Output(
                type,
                mode,
                function.apply(key),
                field == null ? null : function.apply(field),
                value == null ? null : function.apply(value),
                score == null ? null : function.apply(score),
                ttlSeconds == null ? null : function.apply(ttlSeconds),
                keyCodec,
                fieldCodec,
                valueCodec,
                push,
                maxLength,
                unique,
                repeatAfterMs);
    }

    public enum Type {
        STRING,
        HASH,
        JSON,
        SET,
        ZSET,
        LIST,
        INVALIDATE
    }

    public enum Mode {
        MIRROR,
        APPEND
    }

    public enum Codec {
        STRING,
        JSON,
        BYTE,
        JAVA_OBJECT
    }

    public enum Push {
        RIGHT,
        LEFT
    }

    /** Builds an output from its defaults. A null argument keeps the default. */
    public static final class Builder {
        private final Type type;
        private final String key;
        private Mode mode;
        private @Nullable String field;
        private @Nullable String value;
        private @Nullable String score;
        private @Nullable String ttlSeconds;
        private Codec keyCodec = Codec.STRING;
        private Codec fieldCodec = Codec.STRING;
        private Codec valueCodec = Codec.STRING;
        private Push push = Push.RIGHT;
        private long maxLength;
        private boolean unique;
        private long repeatAfterMs;

        private Builder(Type type, String key) {
            this.type = type;
            this.key = key;
            mode = type == Type.LIST ? Mode.APPEND : Mode.MIRROR;
        }

        public Builder mode(@Nullable Mode given) {
            mode = Objects.requireNonNullElse(given, mode);
            return this;
        }

        public Builder field(@Nullable String template) {
            field = template;
            return this;
        }

        public Builder value(@Nullable String template) {
            value = template;
            return this;
        }

        public Builder score(@Nullable String template) {
            score = template;
            return this;
        }

        public Builder ttlSeconds(@Nullable String template) {
            ttlSeconds = template;
            return this;
        }

        public Builder codecs(@Nullable Codec ofKey, @Nullable Codec ofField, @Nullable Codec ofValue) {
            keyCodec = Objects.requireNonNullElse(ofKey, keyCodec);
            fieldCodec = Objects.requireNonNullElse(ofField, fieldCodec);
            valueCodec = Objects.requireNonNullElse(ofValue, valueCodec);
            return this;
        }

        public Builder push(@Nullable Push given) {
            push = Objects.requireNonNullElse(given, push);
            return this;
        }

        public Builder maxLength(@Nullable Long given) {
            maxLength = Objects.requireNonNullElse(given, maxLength);
            return this;
        }

        public Builder unique(@Nullable Boolean given) {
            unique = Objects.requireNonNullElse(given, unique);
            return this;
        }

        public Builder repeatAfterMs(@Nullable Long given) {
            repeatAfterMs = Objects.requireNonNullElse(given, repeatAfterMs);
            return this;
        }

        public Output build() {
            return new Output(
                    type,
                    mode,
                    key,
                    field,
                    value,
                    score,
                    ttlSeconds,
                    keyCodec,
                    fieldCodec,
                    valueCodec,
                    push,
                    maxLength,
                    unique,
                    repeatAfterMs);
        }
    }
}
