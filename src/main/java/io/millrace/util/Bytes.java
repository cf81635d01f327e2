package io.millrace.util;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;

/**
 * A growable byte buffer for the hot path. Unlike {@code ByteArrayOutputStream}, it takes no lock and exposes its
 * array.
 */
public final class Bytes {
    /**
     * Above this size the buffer grows by an eighth, because doubling would waste more heap than a large row leaves
     * free.
     */
    private static final int DOUBLING_LIMIT = 1 << 20;

    private byte[] array;
    private int size;

    public Bytes(int capacity) {
        array = new byte[capacity];
    }

    /** Returns the backing array, which is valid up to {@link #size()} and until the next append. */
    public byte[] array() {
        return array;
    }

    public int size() {
        return size;
    }

    public Bytes append(byte value) {
        reserve(1);
        array[size++] = value;
        return this;
    }

    public Bytes append(char ascii) {
        return append((byte) ascii);
    }

    public Bytes append(byte[] source) {
        return append(source, 0, source.length);
    }

    public Bytes append(byte[] source, int offset, int length) {
        reserve(length);
        System.arraycopy(source, offset, array, size, length);
        size += length;
        return this;
    }

    public Bytes append(String text) {
        return append(text.getBytes(UTF_8));
    }

    /** Appends exactly that many bytes of the stream. */
    public Bytes append(InputStream in, int length) throws IOException {
        reserve(length);
        if (in.readNBytes(array, size, length) < length) {
            throw new EOFException("the connection ended");
        }
        size += length;
        return this;
    }

    /** Appends the decimal digits of a number that is not negative. */
    public Bytes appendDigits(long number) {
        int digits = 1;
        for (long rest = number; rest >= 10; rest /= 10) {
            digits++;
        }
        reserve(digits);
        long rest = number;
        for (int i = size + digits - 1; i >= size; i--) {
            array[i] = (byte) ('0' + rest % 10);
            rest /= 10;
        }
        size += digits;
        return this;
    }

    /** Makes room for that many more bytes at once. */
    public void reserve(int more) {
        if (more > array.length - size) {
            int needed = Math.addExact(size, more);
            array = Arrays.copyOf(array, needed + (needed < DOUBLING_LIMIT ? needed : needed / 8));
        }
    }

    public void truncate(int newSize) {
        size = newSize;
    }

    /** Empties the buffer, and releases an array that a large row made grow. */
    public void clear() {
        size = 0;
        if (array.length > 2 * DOUBLING_LIMIT) {
            array = new byte[DOUBLING_LIMIT];
        }
    }

    public byte[] toByteArray() {
        return Arrays.copyOf(array, size);
    }

    @Override
    public String toString() {
        return new String(array, 0, size, UTF_8);
    }
}
