package io.millrace.redis.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.util.Bytes;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Writes Redis's wire format, in which a command is an array of bulk strings. */
public final class Resp {
    /** The length of the longest header of a bulk string, which has a dollar sign, ten digits and a line end. */
    public static final int MAX_HEADER = 13;

    private static final byte[] LINE_END = {'\r', '\n'};
    private static final byte[] ROOM_FOR_HEADER = new byte[MAX_HEADER];
    private static final byte[][] SHORT_HEADERS = IntStream.range(0, 256)
            .mapToObj(length -> ("$" + length + "\r\n").getBytes(UTF_8))
            .toArray(byte[][]::new);

    private Resp() {}

    /** Encodes those words as bulk strings, for the parts of a command that never change. */
    public static byte[] words(String... words) {
        Bytes out = new Bytes(64);
        for (String word : words) {
            bulk(out, word.getBytes(UTF_8));
        }
        return out.toByteArray();
    }

    public static Bytes array(Bytes out, int words) {
        return out.append('*').appendDigits(words).append(LINE_END);
    }

    public static void bulk(Bytes out, byte[] value) {
        bulk(out, value, 0, value.length);
    }

    public static void bulk(Bytes out, Bytes value) {
        bulk(out, value.array(), 0, value.size());
    }

    public static void bulk(Bytes out, byte[] data, int start, int length) {
        if (length < SHORT_HEADERS.length) {
            out.append(SHORT_HEADERS[length]);
        } else {
            out.append('$').appendDigits(length).append(LINE_END);
        }
        out.append(data, start, length).append(LINE_END);
    }

    /** Starts a bulk string whose length is not known yet. Append its bytes, then pass the result to {@link #close}. */
    public static int open(Bytes out) {
        return out.append(ROOM_FOR_HEADER).size();
    }

    /** Moves the bytes up against their header in place, so that a large value needs no second buffer. */
    public static void close(Bytes out, int opened) {
        int length = out.size() - opened;
        out.truncate(opened - MAX_HEADER);
        bulk(out, out.array(), opened, length);
    }

    /** Parses consecutive bulk strings, and returns none if they are damaged. */
    public static List<byte[]> strings(byte[] wire) {
        List<byte[]> strings = new ArrayList<>();
        ByteBuffer in = ByteBuffer.wrap(wire);
        try {
            while (in.hasRemaining()) {
                expect(in, "$");
                strings.add(counted(in, "\r\n"));
                expect(in, "\r\n");
            }
            return strings;
        } catch (BufferUnderflowException | IllegalArgumentException damaged) {
            return List.of();
        }
    }

    /**
     * Reads a decimal length, the separator, and that many bytes. Anything else throws a
     * {@link BufferUnderflowException} or an {@link IllegalArgumentException}.
     */
    public static byte[] counted(ByteBuffer in, String separator) {
        long length = 0;
        for (byte digit = in.get(); digit != separator.charAt(0); digit = in.get()) {
            length = 10 * length + digit - '0';
            if (digit < '0' || digit > '9' || length > in.remaining()) {
                throw new IllegalArgumentException("The length is damaged.");
            }
        }
        expect(in, separator.substring(1));
        byte[] text = new byte[(int) length];
        in.get(text);
        return text;
    }

    private static void expect(ByteBuffer in, String text) {
        for (int i = 0; i < text.length(); i++) {
            if (in.get() != text.charAt(i)) {
                throw new IllegalArgumentException("A delimiter is missing.");
            }
        }
    }
}
