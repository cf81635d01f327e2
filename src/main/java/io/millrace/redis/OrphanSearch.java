package io.millrace.redis;

import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Asks for the places that a part could have written under that footprint, and that {@code keep} rejects.
 *
 * @param found receives them in batches, and has a session remove them
 */
public record OrphanSearch(Footprint footprint, Predicate<byte[]> keep, Consumer<List<byte[]>> found) {
    /** How one search has ended. */
    @FunctionalInterface
    public interface Outcome {
        /** Returns the keys whose names fit the part but whose values do not, or throws what ended the search. */
        SparedKeys orThrow();
    }
}
