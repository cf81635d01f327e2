package io.millrace.source.binlog.catalog;

import java.util.ArrayList;
import java.util.List;

/** Reads the labels out of a type such as {@code enum('a','it''s')}. */
final class Labels {
    private static final String ESCAPES = "0nr";
    private static final String ESCAPED = "\0\n\r";

    private Labels() {}

    static List<String> of(String columnType) {
        List<String> labels = new ArrayList<>();
        int at = columnType.indexOf('\'');
        while (at >= 0) {
            StringBuilder label = new StringBuilder();
            for (at++; columnType.charAt(at) != '\'' || columnType.startsWith("''", at); at++) {
                char next = columnType.charAt(at);
                if (next == '\'' || next == '\\') {
                    char second = columnType.charAt(++at);
                    next = ESCAPES.indexOf(second) < 0 ? second : ESCAPED.charAt(ESCAPES.indexOf(second));
                }
                label.append(next);
            }
            labels.add(label.toString());
            at = columnType.indexOf('\'', at + 1);
        }
        return labels;
    }
}
