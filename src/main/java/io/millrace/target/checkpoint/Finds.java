package io.millrace.target.checkpoint;

import io.millrace.target.Checkpoint;
import io.millrace.target.Session.Found;
import org.jspecify.annotations.Nullable;

/**
 * What Redis has, with its doubts settled.
 *
 * @param checkpoint null if it has none; its epoch is the highest seen
 */
public record Finds(@Nullable Checkpoint checkpoint, Found found) {}
