package io.millrace.ui.running;

import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.pipeline.StreamMetadata;
import io.millrace.model.status.StreamEntry;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.springframework.util.StringUtils;

/**
 * A stream's entry, with the row's columns apart from Millrace's own fields.
 *
 * @param operation empty in a layout that keeps it inside a document
 */
public record TailEntry(String id, Instant addedAt, String operation, List<Field> columns, List<Field> metadata) {
    private static final int MAX_VALUE_LENGTH = 1000;

    static TailEntry of(StreamEntry entry, Settings settings) {
        String prefix = settings.get(Setting.METADATA_PREFIX);
        List<String> own = settings.get(Setting.LAYOUT) == Setting.StreamLayout.FLAT
                ? Arrays.stream(StreamMetadata.values())
                        .map(each -> each.fieldName(prefix))
                        .toList()
                : List.of();
        List<Field> columns = new ArrayList<>();
        List<Field> metadata = new ArrayList<>();
        entry.fields()
                .forEach((name, value) -> (own.contains(name) ? metadata : columns)
                        .add(new Field(name, StringUtils.truncate(value, MAX_VALUE_LENGTH))));
        return new TailEntry(
                entry.id(),
                Instant.ofEpochMilli(Long.parseUnsignedLong(
                        entry.id().substring(0, entry.id().indexOf('-')))),
                own.isEmpty() ? "" : entry.fields().getOrDefault(StreamMetadata.OP.fieldName(prefix), ""),
                columns,
                metadata);
    }

    public String tone() {
        return switch (operation) {
            case "insert" -> "ok";
            case "update" -> "info";
            case "delete", "truncate" -> "bad";
            default -> "neutral";
        };
    }

    public record Field(String name, String value) {}
}
