package io.millrace.source.mysql.value;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;

import io.millrace.util.Bytes;
import java.nio.charset.Charset;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;

/** One server's character sets. Unicode encodings are decoded directly, and the others by a {@link ConversionTable}. */
public final class CharacterSets {
    private final Map<Integer, String> namesByCollation;
    private final Function<String, CharacterSet> legacy;
    private final Map<String, CharacterSet> loaded = new HashMap<>();

    /** @param legacy loads a set that is not one of Unicode's; it is called once for each */
    public CharacterSets(Map<Integer, String> namesByCollation, Function<String, CharacterSet> legacy) {
        this.namesByCollation = namesByCollation;
        this.legacy = legacy;
    }

    /** Returns an empty name if the server has no collation with this id. */
    public String nameOf(int collation) {
        return namesByCollation.getOrDefault(collation, "");
    }

    public boolean has(String name) {
        return name.equals(CharacterSet.BINARY) || namesByCollation.containsValue(name);
    }

    /** Text in a set that the server does not {@link #has have} is passed on as it is. */
    public CharacterSet named(String name) {
        if (CharacterSet.needsNoConversion(name) || !has(name)) {
            return Bytes::append;
        }
        return switch (name) {
            case "ucs2" -> codePoints(2);
            case "utf32" -> codePoints(4);
            case "utf16" -> of(UTF_16BE);
            case "utf16le" -> of(UTF_16LE);
            default -> loaded.computeIfAbsent(name, legacy);
        };
    }

    /** Like the server, this encodes a surrogate as a character of its own. */
    static void appendUtf8(Bytes out, int codePoint) {
        if (codePoint < 0x80) {
            out.append((byte) codePoint);
            return;
        }
        int following = codePoint < 0x800 ? 1 : codePoint < 0x10000 ? 2 : 3;
        out.append((byte) (0xff80 >> following | codePoint >> (6 * following)));
        while (following-- > 0) {
            out.append((byte) (0x80 | (codePoint >> (6 * following) & 0x3f)));
        }
    }

    private static CharacterSet codePoints(int width) {
        return (out, text, start, length) -> {
            for (int at = start; at + width <= start + length; at += width) {
                appendUtf8(out, (int) PackedValues.bigEndian(text, at, width));
            }
        };
    }

    private static CharacterSet of(Charset charset) {
        return (out, text, start, length) -> out.append(new String(text, start, length, charset));
    }
}
