package io.millrace.chaos;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Map;
import java.util.TreeMap;
import org.springframework.util.DigestUtils;

/** A row as text, by column. A large value is kept as its digest. */
record Row(Map<String, String> values) {
    static final Row NONE = new Row(Map.of());

    /** As in a hash. No step writes an empty text. */
    static final String NULL = "";

    private static final int LARGE = 1000;
    private static final String DIGEST = "md5:";

    static Row of(Map<String, String> values) {
        Map<String, String> brief = new TreeMap<>(values);
        brief.replaceAll((column, value) ->
                value.length() < LARGE ? value : DIGEST + DigestUtils.md5DigestAsHex(value.getBytes(UTF_8)));
        return new Row(brief);
    }

    String id() {
        return get("id");
    }

    String get(String column) {
        return values.getOrDefault(column, "(absent)");
    }

    boolean isLarge(String column) {
        return get(column).startsWith(DIGEST);
    }

    @Override
    public String toString() {
        return values.toString();
    }
}
