package io.millrace.target.layout;

import io.millrace.change.Bytes;
import io.millrace.change.Row;

/** The fields of a stream entry. */
interface EntryLayout {
    /** What a reader of the entries knows the row by. */
    default byte[] name(Row row, Bytes documentKey) {
        return documentKey.toByteArray();
    }

    int fieldCount(Entry entry);

    void write(Entry entry, Bytes out);
}
