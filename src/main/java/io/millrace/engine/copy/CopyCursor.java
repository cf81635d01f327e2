package io.millrace.engine.copy;

import io.millrace.redis.NoteCipher;
import io.millrace.source.KeyOrder;
import io.millrace.source.KeyRange;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/**
 * How far a mirror's copy has got. A copy goes once round each table in key order: from {@code start} to the table's
 * end, and then from its beginning to {@code start}. A copy that replaces an interrupted one starts where that one
 * stood, so that a table whose columns keep changing still has all its rows written.
 *
 * @param table the index among the tables that the copy reads, of which the entity's own is the last
 * @param rows how many rows of the entity's own table are done
 * @param order the name of the {@link KeyOrder} that the bounds belong to
 * @param start null for the table's beginning
 * @param at the bound up to which the present leg is written; null for the table's beginning
 */
public record CopyCursor(
        int table,
        Leg leg,
        long rows,
        String order,
        @Nullable String start,
        @Nullable String at) {
    public static final CopyCursor FIRST = beginningOf(0);

    private static final String SEPARATOR = ",";
    private static final JsonMapper JSON = JsonMapper.shared();

    enum Leg {
        TO_END,
        TO_START,
        DONE
    }

    static CopyCursor beginningOf(int table) {
        return new CopyCursor(table, Leg.TO_END, 0, "", null, null);
    }

    /** A cursor whose bounds cannot be decrypted goes back to the beginning of its table. */
    public static CopyCursor parse(String text, NoteCipher cipher) {
        String[] words = text.split(SEPARATOR, 4);
        int table = Integer.parseInt(words[0]);
        Optional<Bounds> bounds = words[3].isEmpty()
                ? Optional.of(new Bounds("", null, null))
                : cipher.openText(words[3]).map(json -> JSON.readValue(json, Bounds.class));
        return bounds.map(known -> new CopyCursor(
                        table, Leg.valueOf(words[1]), Long.parseLong(words[2]), known.order, known.start, known.at))
                .orElse(beginningOf(table));
    }

    /** The bounds are encrypted, since they may be of a column or a row that the entity keeps out of Redis. */
    public String text(NoteCipher cipher) {
        String bounds = hasBounds() ? cipher.sealText(JSON.writeValueAsString(new Bounds(order, start, at))) : "";
        return String.join(SEPARATOR, "" + table, leg.name(), "" + rows, bounds);
    }

    /** Returns the cursor under that order, which is back at the beginning if the bounds are of another. */
    public CopyCursor inOrder(String name) {
        return hasBounds() && !order.equals(name)
                ? new CopyCursor(table, Leg.TO_END, 0, name, null, null)
                : new CopyCursor(table, leg, rows, name, start, at);
    }

    /** Returns the cursor of a copy that writes the whole table again, beginning where this one stands. */
    public CopyCursor restarted() {
        return new CopyCursor(0, Leg.TO_END, 0, order, at, at);
    }

    /** Returns the range to write next, or nothing once the table is written. */
    public Optional<KeyRange> remaining() {
        return leg == Leg.DONE ? Optional.empty() : Optional.of(new KeyRange(at, leg == Leg.TO_END ? null : start));
    }

    List<KeyRange> written() {
        return switch (leg) {
            case TO_END -> Objects.equals(start, at) ? List.of() : List.of(new KeyRange(start, at));
            case TO_START ->
                at == null
                        ? List.of(new KeyRange(start, null))
                        : List.of(new KeyRange(start, null), new KeyRange(null, at));
            case DONE -> List.of(KeyRange.ALL);
        };
    }

    /** @param bound how far the remaining range is now written; null for all of it */
    public CopyCursor after(@Nullable String bound, long moreRows) {
        if (bound != null) {
            return new CopyCursor(table, leg, rows + moreRows, order, start, bound);
        }
        return leg == Leg.TO_END && start != null
                ? new CopyCursor(table, Leg.TO_START, rows + moreRows, order, start, null)
                : new CopyCursor(table, Leg.DONE, rows + moreRows, order, null, null);
    }

    private boolean hasBounds() {
        return start != null || at != null;
    }

    private record Bounds(
            String order, @Nullable String start, @Nullable String at) {}
}
