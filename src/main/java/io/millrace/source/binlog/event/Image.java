package io.millrace.source.binlog.event;

import io.millrace.change.Row;
import io.millrace.source.binlog.value.LoggedValue;
import io.millrace.source.binlog.value.Storage;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/** Where the values of one row are in its event. */
public final class Image {
    private static final int NULL = -1;

    private final List<Storage> columns;
    private final BitSet present;
    private final int presentCount;
    private final int[] starts;
    private final int[] ends;
    private byte[] data = {};

    Image(List<Storage> columns, BitSet present) {
        this.columns = columns;
        // The bits that fill the last byte may be set.
        this.present = present.get(0, columns.size());
        presentCount = this.present.cardinality();
        starts = new int[columns.size()];
        ends = new int[columns.size()];
    }

    public void copy(int column, LoggedValue value, Row.Builder into) {
        if (starts[column] == NULL) {
            into.addNull();
        } else {
            value.append(into.value(), data, starts[column], ends[column] - starts[column]);
            into.endValue();
        }
    }

    public boolean differsFrom(Image other, int column) {
        if (starts[column] == NULL || other.starts[column] == NULL) {
            return starts[column] != other.starts[column];
        }
        return !Arrays.equals(data, starts[column], ends[column], other.data, other.starts[column], other.ends[column]);
    }

    boolean isFull() {
        return presentCount == columns.size();
    }

    void read(ByteBuffer in) {
        data = in.array();
        int base = in.arrayOffset();
        int nulls = base + in.position();
        Event.skip(in, (presentCount + 7) / 8);
        int bit = 0;
        for (int column = present.nextSetBit(0); column >= 0; column = present.nextSetBit(column + 1), bit++) {
            if ((data[nulls + bit / 8] >> (bit % 8) & 1) != 0) {
                starts[column] = NULL;
            } else {
                Storage storage = columns.get(column);
                long length = storage.prefix() == 0 ? storage.size() : Event.number(in, storage.prefix());
                starts[column] = base + in.position();
                Event.skip(in, length);
                ends[column] = base + in.position();
            }
        }
    }
}
