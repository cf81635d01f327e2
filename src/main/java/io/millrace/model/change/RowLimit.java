package io.millrace.model.change;

/**
 * The most bytes of one row's values that fit this service's heap. A source marks the values beyond the limit as
 * {@link Unreadable}.
 */
public record RowLimit(int bytes) {
    /**
     * A value of up to this size is always read. No index takes a longer one, so a row above the limit keeps its key.
     */
    public static final int SMALL_VALUE = 4096;

    private static final int MEGABYTE = 1 << 20;
    private static final int HEAP_PER_ROW = 8;

    /** A row addresses its cells with 30 bits, and a value's text can be longer than what the source sends. */
    private static final int LARGEST_MEGABYTES = 256;

    public static RowLimit ofHeap() {
        return new RowLimit(
                (int) Math.min(Runtime.getRuntime().maxMemory() / HEAP_PER_ROW, LARGEST_MEGABYTES * MEGABYTE));
    }

    /** Returns whether a value of the given length may be read, after {@code read} bytes of its row have been. */
    public boolean admits(long read, long length) {
        return length <= SMALL_VALUE || read + length <= bytes;
    }

    /** Converts to megabytes, rounding up. */
    public static long megabytes(long bytes) {
        return bytes / MEGABYTE + 1;
    }

    /** Returns the JVM option for a heap that takes a row of this size, or an empty text if no heap does. */
    public static String heapOptionFor(long rowBytes) {
        // The option has a margin, because some garbage collectors report less than -Xmx as the heap.
        return megabytes(rowBytes) > LARGEST_MEGABYTES ? "" : "-Xmx" + megabytes(rowBytes) * (HEAP_PER_ROW + 1) + "m";
    }
}
