package io.millrace.redis.inspect;

import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.pipeline.StreamMetadata;
import io.millrace.redis.Destination;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Parses a stream entry as a consumer would. Its strings hold one character for each byte, as in {@link FieldMaps}. */
final class EntryReader {
    private static final JsonMapper JSON = JsonMapper.builder()
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .build();

    private final Settings settings;
    private final String entityName;

    EntryReader(Destination destination) {
        settings = destination.settings();
        entityName = destination.entityName();
    }

    /** Parses an entry. The result is empty if another entity or another program wrote it. */
    Optional<ParsedEntry> read(Map<String, String> fields) {
        try {
            return switch (settings.get(Setting.LAYOUT)) {
                case FLAT -> flat(fields);
                case JSON -> json(fields);
                case DEBEZIUM -> debezium(fields);
            };
        } catch (JacksonException notOurs) {
            return Optional.empty();
        }
    }

    private Optional<ParsedEntry> flat(Map<String, String> fields) {
        Map<String, String> columns = new HashMap<>(fields);
        Map<StreamMetadata, String> metadata = new HashMap<>();
        for (StreamMetadata each : StreamMetadata.values()) {
            String value = columns.remove(FieldMaps.text(each.fieldName(settings.get(Setting.METADATA_PREFIX))));
            if (value != null) {
                metadata.put(each, value);
            }
        }
        if (!FieldMaps.text(entityName).equals(metadata.get(StreamMetadata.ENTITY))) {
            return Optional.empty();
        }
        return Optional.of(new ParsedEntry(
                metadata.getOrDefault(StreamMetadata.OP, ""),
                metadata.getOrDefault(StreamMetadata.KEY, ""),
                columns,
                names(JSON.readTree(FieldMaps.bytes(metadata.getOrDefault(StreamMetadata.UNCHANGED, "[]"))))));
    }

    private Optional<ParsedEntry> json(Map<String, String> fields) {
        String payload = fields.getOrDefault(FieldMaps.text(settings.get(Setting.PAYLOAD_FIELD)), "{}");
        JsonNode entry = JSON.readTree(FieldMaps.bytes(payload));
        if (!entry.path("entity").asString("").equals(entityName)) {
            return Optional.empty();
        }
        return Optional.of(new ParsedEntry(
                entry.path("op").asString(""),
                FieldMaps.text(entry.path("key").asString("")),
                columns(entry),
                names(entry.path("unchanged"))));
    }

    /** Parses both the compact and the extended format, since a stream may have had one and then the other. */
    private Optional<ParsedEntry> debezium(Map<String, String> fields) {
        Map.Entry<String, String> message = fields.size() == 1
                ? fields.entrySet().iterator().next()
                : Map.entry(fields.getOrDefault("key", ""), fields.getOrDefault("value", "{}"));
        JsonNode envelope = JSON.readTree(FieldMaps.bytes(message.getValue()));
        JsonNode source = envelope.path("source");
        if (!source.path("entity").asString("").equals(entityName)) {
            return Optional.empty();
        }
        String operation = switch (envelope.path("op").asString("")) {
            case "t" -> "truncate";
            case "d" -> "delete";
            default -> "update";
        };
        return Optional.of(
                new ParsedEntry(operation, message.getKey(), columns(envelope), names(source.path("unchanged"))));
    }

    private static Map<String, String> columns(JsonNode entry) {
        Map<String, String> columns = new HashMap<>();
        entry.path("after")
                .forEachEntry((name, value) -> columns.put(FieldMaps.text(name), FieldMaps.text(value.toString())));
        return columns;
    }

    private static List<String> names(JsonNode array) {
        return array.valueStream()
                .map(name -> FieldMaps.text(name.asString("")))
                .toList();
    }

    record ParsedEntry(String operation, String key, Map<String, String> columns, List<String> unchanged) {}
}
