package io.millrace.redis.inspect;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.redis.format.PrintableBytes;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Converts fields and values to maps whose strings hold one character for each byte, so that binary values compare
 * exactly.
 */
final class FieldMaps {
    private FieldMaps() {}

    static Map<String, String> of(List<byte[]> words) {
        Map<String, String> pairs = new LinkedHashMap<>();
        for (int i = 0; i + 1 < words.size(); i += 2) {
            pairs.put(text(words.get(i)), text(words.get(i + 1)));
        }
        return pairs;
    }

    static Map<String, String> of(Map<byte[], byte[]> fields) {
        Map<String, String> pairs = new LinkedHashMap<>();
        fields.forEach((name, value) -> pairs.put(text(name), text(value)));
        return pairs;
    }

    static String text(byte[] bytes) {
        return new String(bytes, ISO_8859_1);
    }

    static String text(String unicode) {
        return text(unicode.getBytes(UTF_8));
    }

    static String shown(String text) {
        return PrintableBytes.text(bytes(text));
    }

    static byte[] bytes(String text) {
        return text.getBytes(ISO_8859_1);
    }
}
