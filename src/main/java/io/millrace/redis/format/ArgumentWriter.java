package io.millrace.redis.format;

import io.millrace.model.change.Row;
import io.millrace.util.Bytes;

/** Writes one argument of a command from a row's values. It is not thread-safe. */
public interface ArgumentWriter {

    /** Whether the row has every value that the argument needs. */
    boolean applies(Row row);

    void append(Row row, Bytes out);

    default void bulk(Row row, Bytes out) {
        int opened = Resp.open(out);
        append(row, out);
        Resp.close(out, opened);
    }
}
