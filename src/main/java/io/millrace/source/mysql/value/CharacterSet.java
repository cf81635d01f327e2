package io.millrace.source.mysql.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.util.Bytes;

/** Turns stored text into UTF-8, as the server's own conversion does. */
@FunctionalInterface
public interface CharacterSet {
    String BINARY = "binary";

    void append(Bytes out, byte[] text, int start, int length);

    default String decode(byte[] text) {
        Bytes out = new Bytes(text.length);
        append(out, text, 0, text.length);
        return new String(out.array(), 0, out.size(), UTF_8);
    }

    static boolean needsNoConversion(String name) {
        return name.startsWith("utf8") || name.equals(BINARY);
    }
}
