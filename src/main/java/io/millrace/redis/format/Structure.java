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

    public static String writeCommand(Output output) {
        return switch (output.type()) {
            case STRING -> "SET";
            case HASH -> "HSET";
            case JSON -> "JSON.SET";
            case SET -> "SADD";
            case ZSET -> "ZADD";
            case LIST -> output.push() == Output.Push.LEFT ? "LPUSH" : "RPUSH";
            case INVALIDATE -> "UNLINK";
        };
    }

    /** Gives a key's value, or a member's. */
    public String readCommand() {
        return switch (this) {
            case STRING -> "GET";
            case HASH -> "HGETALL";
            case JSON -> "JSON.GET";
            case FIELD -> "HGET";
            case SET -> "SISMEMBER";
            case ZSET -> "ZSCORE";
            case ANY, LIST -> "TYPE";
        };
    }

    public String scanCommand() {
        return switch (this) {
            case FIELD -> "HSCAN";
            case SET -> "SSCAN";
            case ZSET -> "ZSCAN";
            case STRING, HASH, JSON, ANY, LIST -> "SCAN";
        };
    }

    /** The type of key that a writing command leaves, as {@code TYPE} names it; empty if it takes any. */
    public static String keyType(String command) {
        return switch (command) {
            case "SET" -> STRING.redisType();
            case "HSET", "HDEL" -> HASH.redisType();
            case "JSON.SET" -> JSON.redisType();
            case "SADD", "SREM" -> SET.redisType();
            case "ZADD", "ZREM" -> ZSET.redisType();
            case "LPUSH", "RPUSH", "LTRIM" -> LIST.redisType();
            case "XADD" -> "stream";
            default -> "";
        };
    }
}
