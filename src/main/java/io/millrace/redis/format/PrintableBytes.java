package io.millrace.redis.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.util.HexFormat;

/** Turns bytes into text that a person can read. */
public final class PrintableBytes {
    private static final int LONGEST = 64 * 1024;

    private PrintableBytes() {}

    /** A byte that is not UTF-8 becomes {@code \xNN}, and a very long value is cut short. */
    public static String text(byte[] value) {
        ByteBuffer bytes = ByteBuffer.wrap(value, 0, Math.min(value.length, LONGEST));
        CharBuffer text = CharBuffer.allocate(4 * bytes.remaining());
        CharsetDecoder decoder = UTF_8.newDecoder();
        while (decoder.decode(bytes, text, true).isError()) {
            text.put("\\x").put(HexFormat.of().toHexDigits(bytes.get()));
        }
        return text.flip() + (value.length > LONGEST ? "... (" + value.length + " bytes)" : "");
    }
}
