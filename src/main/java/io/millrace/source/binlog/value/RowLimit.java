package io.millrace.source.binlog.value;

import io.millrace.change.Problem;
import io.millrace.change.ProblemException;
import io.millrace.change.TableName;

/** The largest row that passes through this heap. */
public record RowLimit(int bytes) {
    private static final int MEGABYTE = 1 << 20;
    private static final int HEAP_PER_ROW = 8;
    private static final int LARGEST_MEGABYTES = 256;

    public static RowLimit ofHeap() {
        return new RowLimit(
                (int) Math.min(Runtime.getRuntime().maxMemory() / HEAP_PER_ROW, LARGEST_MEGABYTES * MEGABYTE));
    }

    public ProblemException exceededBy(TableName table, long size) {
        long megabytes = size / MEGABYTE + 1;
        return new Problem(
                        Problem.Code.ROW_TOO_LARGE,
                        "A row of " + table + " takes " + megabytes
                                + " MB as the server sends it, which is more than Millrace takes with this heap.",
                        megabytes > LARGEST_MEGABYTES
                                ? "No heap takes a row above " + LARGEST_MEGABYTES + " MB. Delete the entity."
                                : "Start Millrace with -Xmx" + megabytes * (HEAP_PER_ROW + 1)
                                        + "m, or delete the entity.")
                .exception();
    }
}
