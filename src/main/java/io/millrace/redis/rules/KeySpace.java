package io.millrace.redis.rules;

import io.millrace.model.change.RowShape;
import io.millrace.model.pipeline.Setting;
import io.millrace.redis.Destination;
import io.millrace.redis.Encoder;
import io.millrace.redis.format.InternalKeys;
import io.millrace.redis.format.KeyPattern;
import io.millrace.redis.format.KeyShape;
import io.millrace.redis.format.Place;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;

/** The set of keys that one part, or one of its outputs, may write. */
public record KeySpace(Destination destination, KeyShape pattern) {
    /** Returns a key space for each of the part's outputs. A column that the shape lacks counts as any text. */
    public static List<KeySpace> allOf(Destination destination, RowShape shape) {
        return destination.outputs().isEmpty()
                ? List.of(of(destination, shape))
                : destination.parsedOutputs(shape).stream()
                        .map(parsed -> new KeySpace(destination, parsed.keys()))
                        .toList();
    }

    /** Returns the key space of the default hash, or of the stream. */
    public static KeySpace of(Destination destination, RowShape shape) {
        return new KeySpace(
                destination,
                destination.isStream()
                        ? KeyPattern.exactly(destination.streamKey())
                        : KeyPattern.of(
                                destination.naming(),
                                shape.keys().stream()
                                        .map(RowShape.Field::column)
                                        .toList(),
                                destination.settings().get(Setting.BINARY_ENCODING)));
    }

    /** Finds the first two of these key spaces, all on one Redis, that could write the same key. */
    public static Optional<Overlap> firstOverlap(List<KeySpace> spaces) {
        // Two spaces can overlap only if one's prefix starts with the other's, and sorting puts those side by side.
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

    /**
     * Whether both could write a key that they must not share. Entities may share a stream, the keys of APPEND outputs,
     * and keys that they invalidate.
     */
    public boolean overlaps(KeySpace other) {
        boolean mayShare = destination.role() == other.destination.role()
                && destination.kind() == other.destination.kind()
                && destination.role() != Destination.Role.MIRROR;
        boolean samePart = !destination.outputs().isEmpty() && destination.equals(other.destination);
        return !mayShare && !samePart && pattern.overlaps(other.pattern);
    }

    /** Returns a test for whether one of an {@link Encoder}'s places lies in these keys. */
    public Predicate<byte[]> claims() {
        Predicate<byte[]> keys = pattern.matcher();
        return place -> {
            byte[] key = Place.parse(place).key();
            return !InternalKeys.isOwn(key, key.length) && keys.test(key);
        };
    }

    /** Returns the keys as a pattern for {@code SCAN} and for messages, such as {@code public::customers::*}. */
    public String glob() {
        return pattern.glob();
    }

    public record Overlap(KeySpace one, KeySpace other) {}
}
