package io.millrace.redis.format;

import io.millrace.util.Bytes;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * Shortens row notes and their ids, which consist mostly of digits and zeros and are too short for a general
 * compressor. Redis finds a note by its packed id, so the result for any input must never change.
 *
 * <pre>
 * 00 to 7F  this byte
 * 80 to 9F  2 to 33 zeros
 * A0 to DF  4 to 67 lower-case hexadecimal digits, which follow two to a byte
 * E0 to FD  1 to 30 bytes, which follow
 * FE        00 01 00 00 00, with which a stored row of one short cell starts
 * FF        all the bytes that follow
 * </pre>
 */
public final class Packing {
    private static final int ZEROS = 0x80;
    private static final int DIGITS = 0xA0;
    private static final int LITERAL = 0xE0;
    private static final int ONE_CELL = 0xFE;
    private static final int REST = 0xFF;

    private static final int MIN_ZEROS = 2;
    private static final int MIN_DIGITS = 4;
    private static final int MAX_ZEROS = MIN_ZEROS + DIGITS - ZEROS - 1;
    private static final int MAX_DIGITS = MIN_DIGITS + LITERAL - DIGITS - 1;
    private static final int MAX_LITERAL = ONE_CELL - LITERAL;
    private static final byte[] ONE_CELL_HEADER = {0, 1, 0, 0, 0};

    private Packing() {}

    /** Returns at most one byte more than it is given. */
    public static byte[] pack(byte[] plain) {
        Bytes out = new Bytes(plain.length + 1);
        for (int at = 0; at < plain.length; ) {
            at += packNext(plain, at, out);
        }
        if (out.size() > plain.length + 1) {
            out.clear();
            out.append((byte) REST).append(plain);
        }
        return out.toByteArray();
    }

    /** Returns an empty array if the bytes are damaged. */
    public static byte[] unpack(byte[] packed) {
        Bytes out = new Bytes(4 * packed.length);
        ByteBuffer in = ByteBuffer.wrap(packed);
        try {
            while (in.hasRemaining()) {
                unpackNext(in, out);
            }
            return out.toByteArray();
        } catch (BufferUnderflowException damaged) {
            return new byte[0];
        }
    }

    /** Appends one code, and returns how many bytes it stands for. */
    private static int packNext(byte[] plain, int at, Bytes out) {
        if (startsOneCell(plain, at)) {
            out.append((byte) ONE_CELL);
            return ONE_CELL_HEADER.length;
        }
        int room = plain.length - at;
        int run = 0;
        while (run < Math.min(room, MAX_ZEROS) && plain[at + run] == 0 && !startsOneCell(plain, at + run)) {
            run++;
        }
        if (run >= MIN_ZEROS) {
            out.append((byte) (ZEROS + run - MIN_ZEROS));
            return run;
        }
        run = 0;
        while (run < Math.min(room, MAX_DIGITS) && digit(plain[at + run]) >= 0) {
            run++;
        }
        if (run >= MIN_DIGITS) {
            out.append((byte) (DIGITS + run - MIN_DIGITS));
            for (int i = 0; i < run; i += 2) {
                out.append((byte) ((digit(plain[at + i]) << 4) | (i + 1 < run ? digit(plain[at + i + 1]) : 0)));
            }
            return run;
        }
        run = 0;
        while (run < Math.min(room, MAX_LITERAL) && plain[at + run] < 0) {
            run++;
        }
        if (run > 0) {
            out.append((byte) (LITERAL + run - 1)).append(plain, at, run);
            return run;
        }
        out.append(plain[at]);
        return 1;
    }

    private static void unpackNext(ByteBuffer in, Bytes out) {
        int code = Byte.toUnsignedInt(in.get());
        if (code < ZEROS) {
            out.append((byte) code);
        } else if (code < DIGITS) {
            out.append(new byte[code - ZEROS + MIN_ZEROS]);
        } else if (code < LITERAL) {
            int pair = 0;
            for (int i = 0; i < code - DIGITS + MIN_DIGITS; i++) {
                pair = i % 2 == 0 ? in.get() : pair << 4;
                out.append(Character.forDigit((pair >> 4) & 0xF, 16));
            }
        } else if (code == ONE_CELL) {
            out.append(ONE_CELL_HEADER);
        } else {
            byte[] literal = new byte[code == REST ? in.remaining() : code - LITERAL + 1];
            in.get(literal);
            out.append(literal);
        }
    }

    private static boolean startsOneCell(byte[] plain, int at) {
        // The second byte is tried first, because it rules out a run of zeros.
        int end = at + ONE_CELL_HEADER.length;
        return end <= plain.length
                && plain[at + 1] == ONE_CELL_HEADER[1]
                && Arrays.equals(plain, at, end, ONE_CELL_HEADER, 0, ONE_CELL_HEADER.length);
    }

    private static int digit(byte character) {
        if (character >= '0' && character <= '9') {
            return character - '0';
        }
        return character >= 'a' && character <= 'f' ? character - 'a' + 10 : -1;
    }
}
