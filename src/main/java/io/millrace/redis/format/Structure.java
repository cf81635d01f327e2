package io.millrace.redis.format;

import io.millrace.model.pipeline.Output;

/** The Redis structure that an output writes, which is a whole key or one member of a key, and its commands. */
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

    /** Returns the name that {@code TYPE} gives such a key, or an empty text for a key of any type. */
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

    /** Returns the command that reads the key's value, or a member's. */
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

    /**
     * Returns the type of key that a write command needs, as {@code TYPE} names it, or an empty text if any will do.
     */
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
