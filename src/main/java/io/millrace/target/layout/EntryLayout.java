package io.millrace.target.layout;

import io.millrace.change.Bytes;

/** The fields of a stream entry. */
interface EntryLayout {
    int fieldCount(Entry entry);

    void write(Entry entry, Bytes out);
}
