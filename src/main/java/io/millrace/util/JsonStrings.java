package io.millrace.util;

import static java.nio.charset.StandardCharsets.UTF_8;

/** Writes JSON strings from UTF-8 bytes, without decoding them. */
public final class JsonStrings {
    private static final int LARGE = 1 << 16;

    /** Room for what follows a large value, which would otherwise make the buffer grow once more. */
    private static final int SLACK = 1 << 12;

    private static final byte[][] ESCAPES = new byte['\\' + 1][];

    static {
        for (int control = 0; control < ' '; control++) {
            ESCAPES[control] = "\\u%04x".formatted(control).getBytes(UTF_8);
        }
        String escaped = "\"\\\n\r\t";
        for (int i = 0; i < escaped.length(); i++) {
            ESCAPES[escaped.charAt(i)] = new byte[] {'\\', (byte) "\"\\nrt".charAt(i)};
        }
    }

    private JsonStrings() {}

    public static String quote(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        Bytes out = new Bytes(bytes.length + 2);
        string(out, bytes, 0, bytes.length);
        return out.toString();
    }

    public static void string(Bytes out, byte[] data, int start, int length) {
        int end = start + length;
        if (length > LARGE) {
            out.reserve(escapedLength(data, start, end) + SLACK);
        }
        out.append('"');
        int plain = start;
        for (int at = start; at < end; at++) {
            if (needsEscape(data[at])) {
                out.append(data, plain, at - plain).append(ESCAPES[data[at]]);
                plain = at + 1;
            }
        }
        out.append(data, plain, end - plain).append('"');
    }

    private static int escapedLength(byte[] data, int start, int end) {
        int length = 0;
        for (int at = start; at < end; at++) {
            length += needsEscape(data[at]) ? ESCAPES[data[at]].length : 1;
        }
        return length;
    }

    private static boolean needsEscape(byte value) {
        return (value >= 0 && value < ' ') || value == '"' || value == '\\';
    }
}
