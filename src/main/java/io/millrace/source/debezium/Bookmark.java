package io.millrace.source.debezium;

import io.millrace.model.change.Position;

/**
 * A place between two transactions, from which the log can be read again.
 *
 * @param token all that the dialect needs to do so on any node, such as its offset; only the dialect reads it
 */
public record Bookmark(Position position, String token) {}
