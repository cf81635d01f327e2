package io.millrace.redis.layout;

import io.millrace.model.change.Row;
import io.millrace.util.Bytes;

/** The fields of a stream entry. */
interface EntryLayout {
    /** What a reader of the entries knows the row by. */
    default byte[] name(Row row, Bytes documentKey) {
        return documentKey.toByteArray();
    }

    int fieldCount(ChangeEntry entry);

    void write(ChangeEntry entry, Bytes out);
}
