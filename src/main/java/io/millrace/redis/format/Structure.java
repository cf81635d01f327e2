package io.millrace.redis.format;

import io.millrace.model.pipeline.Output;

/** What an output writes: a whole key, or one member of a key. */
public enum Structure {
    STRING("string"),
    /** A hash with one field per column. */
    HASH("hash"),
    JSON("ReJSON-RL"),
    /** A key of any type, which is only ever removed. */
    ANY(""),
    /** One field of a hash. */
    FIELD("hash"),
    SET("set"),
    ZSET("zset"),
    LIST("list");

    private final String redisType;

    Structure(String redisType) {
        this.redisType = redisType;
    }

    public static Structure of(Output output) {
        return switch (output.type()) {
            case STRING -> STRING;
            case HASH -> output.field() == null ? HASH : FIELD;
            case JSON -> JSON;
            case SET -> SET;
            case ZSET -> ZSET;
            case LIST -> LIST;
            case INVALIDATE -> ANY;
        };
    }

    /** As {@code TYPE} names it; empty for any. */
    public String redisType() {
        return redisType;
    }

    public boolean isMember() {
        return this == FIELD || this == SET || this == ZSET;
    }
}
