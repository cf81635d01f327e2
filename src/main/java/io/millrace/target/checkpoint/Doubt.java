package io.millrace.target.checkpoint;

import io.millrace.target.Progress;

/**
 * An entity with commands in the last batch. Redis commits a checkpoint even beside a command that failed.
 *
 * @param fallback its progress if they failed
 * @param stream the key that they append to; empty for a mirror
 */
public record Doubt(String entityId, Progress fallback, String stream) {}
