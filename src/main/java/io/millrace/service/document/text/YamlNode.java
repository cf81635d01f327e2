package io.millrace.service.document.text;

import java.util.List;
import java.util.Map;

/** A value of a document as it was written, with its line. The type of its field decides what a text means. */
sealed interface YamlNode {
    int line();

    /** @param plain whether it is written without quotes */
    record Text(int line, String value, boolean plain) implements YamlNode {}

    record Items(int line, List<YamlNode> items) implements YamlNode {}

    record Fields(int line, Map<String, Field> fields) implements YamlNode {}

    /** @param line the line of the field's name */
    record Field(int line, YamlNode value) {}

    /** Whether nothing follows the colon. */
    default boolean isBlank() {
        return this instanceof Text text && text.plain() && text.value().isEmpty();
    }

    default boolean isNull() {
        return isBlank()
                || (this instanceof Text text && text.plain() && text.value().matches("~|null|Null|NULL"));
    }
}
