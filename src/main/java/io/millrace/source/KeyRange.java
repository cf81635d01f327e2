package io.millrace.source;

import org.jspecify.annotations.Nullable;

/**
 * The rows between two bounds of a {@link KeyOrder}. A bound is a text that only the source reads. Two ranges that meet
 * at a bound have no row in common and leave none out.
 *
 * @param from null for no lower bound
 * @param to null for no upper bound
 */
public record KeyRange(@Nullable String from, @Nullable String to) {
    public static final KeyRange ALL = new KeyRange(null, null);
}
