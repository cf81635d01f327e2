package io.millrace.target.checkpoint;

import io.millrace.target.Progress;

/**
 * An entity with commands in the last batch. Redis commits a checkpoint even beside a command that failed.
 *
 * @param fallback its progress if they failed
 * @param stream the key that they append to; empty for a mirror
 * @param lastEntry a checksum of the last entry that they append
 */
public record Doubt(String entityId, Progress fallback, String stream, long lastEntry) {
    public static final long NO_ENTRY = -1;
}
