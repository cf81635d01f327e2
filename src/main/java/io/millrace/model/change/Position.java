package io.millrace.model.change;

import java.nio.ByteBuffer;
import java.util.HexFormat;

/**
 * A position in the source's log. To be at a position means to have every change up to and including it.
 *
 * @param history rises when the log starts over (another server, a restore), so that a later position always compares
 *     greater
 * @param commit where the transaction's commit stands in the log
 * @param ordinal the change's number in its transaction, from 1; 0 lies between transactions, just before that commit
 */
public record Position(int history, long commit, long ordinal) implements Comparable<Position> {
    /** The position before every log. */
    public static final Position START = new Position(0, 0, 0);

    /** The size of the binary form that {@link #writeTo} writes. */
    public static final int BYTES = Integer.BYTES + 2 * Long.BYTES;

    private static final HexFormat HEX = HexFormat.of();

    public static Position parse(String text) {
        String[] parts = text.split("-", 3);
        return new Position(
                HexFormat.fromHexDigits(parts[0]),
                HexFormat.fromHexDigitsToLong(parts[1]),
                HexFormat.fromHexDigitsToLong(parts[2]));
    }

    public static Position readFrom(ByteBuffer in) {
        return new Position(in.getInt(), in.getLong(), in.getLong());
    }

    /** Writes the binary form, which is part of the stored formats of the journal and of the notes on embedded rows. */
    public void writeTo(ByteBuffer out) {
        out.putInt(history).putLong(commit).putLong(ordinal);
    }

    public static Position earlier(Position one, Position other) {
        return one.isAfter(other) ? other : one;
    }

    public static Position later(Position one, Position other) {
        return one.isAfter(other) ? one : other;
    }

    public boolean isAfter(Position other) {
        return compareTo(other) > 0;
    }

    public boolean isBetweenTransactions() {
        return ordinal == 0;
    }

    /** Returns the position of a reader that has everything before the change at this position, but not that change. */
    public Position justBefore() {
        return new Position(history, commit, ordinal - 1);
    }

    @Override
    public int compareTo(Position other) {
        if (history != other.history) {
            return Integer.compare(history, other.history);
        }
        return commit != other.commit
                ? Long.compareUnsigned(commit, other.commit)
                : Long.compare(ordinal, other.ordinal);
    }

    /** The text has a fixed width, so that texts sort as their positions do. */
    @Override
    public String toString() {
        return HEX.toHexDigits(history) + "-" + HEX.toHexDigits(commit) + "-" + HEX.toHexDigits(ordinal);
    }
}
