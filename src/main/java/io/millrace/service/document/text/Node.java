package io.millrace.service.document.text;

import java.util.List;
import java.util.Map;

/** A value as it was written. Whether a text means a number or a flag is for its {@link Shape} to say. */
sealed interface Node {
    int line();

    /** @param plain written without quotes */
    record Text(int line, String value, boolean plain) implements Node {}

    record Items(int line, List<Node> items) implements Node {}

    record Fields(int line, Map<String, Field> fields) implements Node {}

    /** @param line that of its name */
    record Field(int line, Node value) {}

    /** Nothing follows the colon. */
    default boolean isBlank() {
        return this instanceof Text text && text.plain() && text.value().isEmpty();
    }

    default boolean isNull() {
        return isBlank()
                || (this instanceof Text text && text.plain() && text.value().matches("~|null|Null|NULL"));
    }
}
