package io.millrace.redis.checkpoint;

import io.millrace.redis.Progress;
import io.millrace.redis.format.InternalKeys;

/**
 * An entity with commands in the last batch. Redis commits a checkpoint even beside a command that failed.
 *
 * @param fallback its progress if they failed
 * @param stream the key that they append to; empty if they may be repeated
 * @param lastEntry a checksum of the last entry that they append
 */
public record UnconfirmedBatch(String partId, Progress fallback, String stream, long lastEntry) {
    public static final long NO_ENTRY = -1;

    /** In place of a stream, which cannot have this name: they push to lists, whose types were checked beforehand. */
    public static final String CHECKED = InternalKeys.PREFIX;
}
