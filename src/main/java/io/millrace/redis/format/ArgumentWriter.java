package io.millrace.redis.format;

import io.millrace.model.change.Row;
import io.millrace.util.Bytes;

/** One word of a command, made from a row. It serves one thread. */
public interface ArgumentWriter {

    /** Whether the row has every value that this needs. */
    boolean applies(Row row);

    void append(Row row, Bytes out);

    default void bulk(Row row, Bytes out) {
        int opened = Resp.open(out);
        append(row, out);
        Resp.close(out, opened);
    }
}
