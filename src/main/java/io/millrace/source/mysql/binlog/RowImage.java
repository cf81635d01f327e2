package io.millrace.source.mysql.binlog;

import com.google.common.primitives.Ints;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowLimit;
import io.millrace.model.change.Unreadable;
import io.millrace.source.mysql.value.BinlogStorage;
import io.millrace.source.mysql.value.LoggedValue;
import io.millrace.source.mysql.value.PackedValues;
import io.millrace.util.Bytes;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntPredicate;

/** Locates the values of one row in its rows event. */
public final class RowImage {
    private static final int NULL = -1;

    /** This start marks a value that was skipped as too large. Its end then holds the row's size with that value. */
    private static final int SKIPPED = -2;

    private final List<BinlogStorage> columns;
    private final BitSet present;
    private final int presentCount;
    private final int[] starts;
    private final int[] ends;
    private byte[] data = {};

    RowImage(List<BinlogStorage> columns, BitSet present) {
        this.columns = columns;
        // The padding bits of the last byte may be set.
        this.present = present.get(0, columns.size());
        presentCount = this.present.cardinality();
        starts = new int[columns.size()];
        ends = new int[columns.size()];
    }

    public void copy(int column, LoggedValue value, Row.Builder into) {
        if (starts[column] == NULL) {
            into.addNull();
        } else if (starts[column] == SKIPPED) {
            into.addUnreadable(Unreadable.tooLarge(ends[column]));
        } else {
            value.append(into.value(), data, starts[column], ends[column] - starts[column]);
            into.endValue();
        }
    }

    public boolean differsFrom(RowImage other, int column) {
        if (starts[column] == SKIPPED || other.starts[column] == SKIPPED) {
            return true;
        }
        if (starts[column] == NULL || other.starts[column] == NULL) {
            return starts[column] != other.starts[column];
        }
        return !Arrays.equals(data, starts[column], ends[column], other.data, other.starts[column], other.ends[column]);
    }

    boolean isEmpty() {
        return presentCount == 0;
    }

    boolean isFull() {
        return presentCount == columns.size();
    }

    /**
     * Reads a row of an oversized event. Small values are kept even if unwanted, because a cascade check may need them.
     *
     * @param readBefore the bytes of wanted values that the same change has so far
     * @return {@code readBefore} plus the bytes of this row's wanted values
     */
    long read(InputStream in, IntPredicate isWanted, RowLimit limit, long readBefore) throws IOException {
        BitSet nulls = BitSet.valueOf(BinlogEvent.readExactly(in, (presentCount + 7) / 8));
        Bytes kept = new Bytes(RowLimit.SMALL_VALUE);
        long read = readBefore;
        int bit = 0;
        for (int column = present.nextSetBit(0); column >= 0; column = present.nextSetBit(column + 1), bit++) {
            if (nulls.get(bit)) {
                starts[column] = NULL;
                continue;
            }
            int prefix = columns.get(column).prefix();
            long length = prefix == 0
                    ? columns.get(column).size()
                    : PackedValues.littleEndian(BinlogEvent.readExactly(in, prefix), 0, prefix);
            boolean wanted = isWanted.test(column);
            if (wanted ? limit.admits(read, length) : length <= RowLimit.SMALL_VALUE) {
                starts[column] = kept.size();
                ends[column] = kept.append(in, (int) length).size();
                read += wanted ? length : 0;
            } else {
                in.skipNBytes(length);
                starts[column] = SKIPPED;
                ends[column] = Ints.saturatedCast(read + length);
            }
        }
        data = kept.array();
        return read;
    }

    void read(ByteBuffer in) {
        data = in.array();
        int base = in.arrayOffset();
        int nulls = base + in.position();
        BinlogEvent.skip(in, (presentCount + 7) / 8);
        int bit = 0;
        for (int column = present.nextSetBit(0); column >= 0; column = present.nextSetBit(column + 1), bit++) {
            if ((data[nulls + bit / 8] >> (bit % 8) & 1) != 0) {
                starts[column] = NULL;
            } else {
                BinlogStorage storage = columns.get(column);
                long length = storage.prefix() == 0 ? storage.size() : BinlogEvent.readInt(in, storage.prefix());
                starts[column] = base + in.position();
                BinlogEvent.skip(in, length);
                ends[column] = base + in.position();
            }
        }
    }
}
