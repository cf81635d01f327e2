package io.millrace.redis.layout;

import io.millrace.model.change.Row;
import io.millrace.util.Bytes;

/** One hash field for each member of a document. The hash is removed first, since nothing says which it had before. */
record DocumentPairs(ColumnFields fields) implements OutputArguments {

    @Override
    public boolean applies(Row row) {
        return true;
    }

    @Override
    public int count(Row row) {
        return 2 * fields.pairCount(row);
    }

    @Override
    public void write(Row row, Bytes wire) {
        wire.reserve(fields.room(row));
        fields.pairs(row, wire);
    }
}
