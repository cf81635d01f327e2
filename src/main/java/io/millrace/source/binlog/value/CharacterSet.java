package io.millrace.source.binlog.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.change.Bytes;
import java.nio.charset.Charset;
import java.util.Map;
import java.util.Optional;

/** Turns stored text into UTF-8. */
@FunctionalInterface
public interface CharacterSet {
    String BINARY = "binary";

    /** Those that Java knows by another name. */
    Map<String, String> JAVA_NAMES = Map.ofEntries(
            Map.entry("ucs2", "UTF-16BE"),
            Map.entry("utf16", "UTF-16BE"),
            Map.entry("utf16le", "UTF-16LE"),
            Map.entry("utf32", "UTF-32BE"),
            Map.entry("latin7", "ISO-8859-13"),
            Map.entry("koi8r", "KOI8-R"),
            Map.entry("koi8u", "KOI8-U"),
            Map.entry("cp932", "windows-31j"),
            Map.entry("ujis", "EUC-JP"),
            Map.entry("eucjpms", "x-eucJP-Open"),
            Map.entry("euckr", "x-windows-949"),
            Map.entry("macce", "x-MacCentralEurope"),
            Map.entry("macroman", "x-MacRoman"));

    void append(Bytes out, byte[] text, int start, int length);

    default String decode(byte[] text) {
        Bytes out = new Bytes(text.length);
        append(out, text, 0, text.length);
        return new String(out.array(), 0, out.size(), UTF_8);
    }

    /** Empty for the few that Java lacks, such as {@code swe7}. */
    static Optional<CharacterSet> named(String name) {
        if (name.startsWith("utf8") || name.equals(BINARY)) {
            return Optional.of(Bytes::append);
        }
        if (name.equals("latin1")) {
            return Optional.of(latin1());
        }
        String javaName = JAVA_NAMES.getOrDefault(name, name);
        if (!Charset.isSupported(javaName)) {
            return Optional.empty();
        }
        Charset charset = Charset.forName(javaName);
        return Optional.of((out, text, start, length) -> out.append(new String(text, start, length, charset)));
    }

    /** The server's latin1 is Windows-1252, with the five bytes that this leaves out standing for themselves. */
    private static CharacterSet latin1() {
        Charset windows = Charset.forName("windows-1252");
        return (out, text, start, length) -> {
            for (int i = start; i < start + length; i++) {
                if (text[i] >= 0) {
                    out.append(text[i]);
                } else {
                    String character = new String(text, i, 1, windows);
                    out.append(character.equals("\ufffd") ? Character.toString(text[i] & 0xff) : character);
                }
            }
        };
    }
}
