package io.millrace.target;

import io.millrace.change.RowShape;
import io.millrace.pipeline.Setting;
import io.millrace.target.format.KeyPattern;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** The keys that one entity may write. */
public record KeySpace(Destination destination, KeyPattern pattern) {
    public static KeySpace of(Destination destination, RowShape shape) {
        return new KeySpace(
                destination,
                destination.appends()
                        ? KeyPattern.exactly(destination.streamKey())
                        : KeyPattern.of(
                                destination.naming(),
                                shape.keys().stream()
                                        .map(RowShape.Field::column)
                                        .toList(),
                                destination.settings().get(Setting.BINARY_ENCODING)));
    }

    /** The first two of these, all on one Redis, that could collide. */
    public static Optional<Overlap> firstOverlap(List<KeySpace> spaces) {
        // Keys can meet only where one head starts with the other, and sorting puts those side by side.
        Function<KeySpace, String> head = space -> space.pattern.head();
        List<KeySpace> sorted = new ArrayList<>(spaces);
        sorted.sort(Comparator.comparing(head));
        for (int i = 0; i < sorted.size(); i++) {
            KeySpace one = sorted.get(i);
            for (KeySpace other : sorted.subList(i + 1, sorted.size())) {
                if (!head.apply(other).startsWith(head.apply(one))) {
                    break;
                }
                if (one.overlaps(other)) {
                    return Optional.of(new Overlap(one, other));
                }
            }
        }
        return Optional.empty();
    }

    /** Whether both could write one key. Sharing a stream is no collision. */
    public boolean overlaps(KeySpace other) {
        return !(destination.appends() && other.destination.appends()) && pattern.overlaps(other.pattern);
    }

    /** The keys as a pattern for {@code SCAN} and for messages: {@code public::customers::*}. */
    public String glob() {
        return pattern.glob();
    }

    public record Overlap(KeySpace one, KeySpace other) {}
}
