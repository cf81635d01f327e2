package io.millrace.model.change;

/** How many bytes of one row's values pass through this heap. A source marks the values beyond it as {@link Unreadable}. */
public record RowLimit(int bytes) {
    /** A value of up to this size is always read. No index takes a longer one, so a row above the limit keeps its key. */
    public static final int SMALL_VALUE = 4096;

    private static final int MEGABYTE = 1 << 20;
    private static final int HEAP_PER_ROW = 8;

    /** A row addresses its cells with 30 bits, and a value's text can be longer than what the source sends. */
    private static final int LARGEST_MEGABYTES = 256;

    public static RowLimit ofHeap() {
        return new RowLimit(
                (int) Math.min(Runtime.getRuntime().maxMemory() / HEAP_PER_ROW, LARGEST_MEGABYTES * MEGABYTE));
    }

    /** Whether a value of that length is read, after so many bytes of its row have been. */
    public boolean admits(long read, long length) {
        return length <= SMALL_VALUE || read + length <= bytes;
    }

    /** Rounded up. */
    public static long megabytes(long bytes) {
        return bytes / MEGABYTE + 1;
    }

    /** The option that gives the JVM a heap for a row of that size; empty if no heap takes it. */
    public static String heapOptionFor(long rowBytes) {
        // Some collectors report less than -Xmx as the heap.
        return megabytes(rowBytes) > LARGEST_MEGABYTES ? "" : "-Xmx" + megabytes(rowBytes) * (HEAP_PER_ROW + 1) + "m";
    }
}
