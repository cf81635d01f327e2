package io.millrace.redis.format;

import io.millrace.model.pipeline.Output;

/** Which commands go with which structure. */
public final class StructureCommands {

    private StructureCommands() {}

    public static String writing(Output output) {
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
    public static String reading(Structure structure) {
        return switch (structure) {
            case STRING -> "GET";
            case HASH -> "HGETALL";
            case JSON -> "JSON.GET";
            case FIELD -> "HGET";
            case SET -> "SISMEMBER";
            case ZSET -> "ZSCORE";
            case ANY, LIST -> "TYPE";
        };
    }

    public static String scanning(Structure structure) {
        return switch (structure) {
            case FIELD -> "HSCAN";
            case SET -> "SSCAN";
            case ZSET -> "ZSCAN";
            case STRING, HASH, JSON, ANY, LIST -> "SCAN";
        };
    }

    /** The type of key that a writing command leaves, as {@code TYPE} names it; empty if it takes any. */
    public static String keyType(String command) {
        return switch (command) {
            case "SET" -> Structure.STRING.redisType();
            case "HSET", "HDEL" -> Structure.HASH.redisType();
            case "JSON.SET" -> Structure.JSON.redisType();
            case "SADD", "SREM" -> Structure.SET.redisType();
            case "ZADD", "ZREM" -> Structure.ZSET.redisType();
            case "LPUSH", "RPUSH", "LTRIM" -> Structure.LIST.redisType();
            case "XADD" -> "stream";
            default -> "";
        };
    }
}
