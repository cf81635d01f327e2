package io.millrace.api.corehub;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.millrace.model.change.DataType;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Setting.Place;
import io.millrace.model.pipeline.SettingType;
import io.millrace.service.AgentService;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** Describes an agent's settings and data types, for clients that build their forms and type mappings from them. */
record NodeInfo(
        List<String> implementedEntityTypes,
        int maxAliasLength,
        String allowedBulkMode,
        List<Descriptor> hostCredentialsFields,
        List<Descriptor> hostCredentialsCustomProperties,
        List<Descriptor> customProperties,
        List<Descriptor> customEntitiesProperties,
        List<Descriptor> customTablesProperties,
        List<Descriptor> databaseStructureDefinition,
        List<TypeNames> dataTypesMatrix,
        Map<String, List<DataType>> dataTypeCompatibilityMatrix) {
    static NodeInfo of(AgentKind kind, Map<DataType, List<String>> typeNames) {
        String side = kind.isSource() ? "Source" : "Target";
        return new NodeInfo(
                List.of(kind.isSource() ? "SingleTable" : "NoSqlEntity"),
                255,
                "BOTH",
                Arrays.stream(HostCredentials.class.getRecordComponents())
                        .filter(field -> field.getType() != List.class && field.getType() != Map.class)
                        .map(field -> Descriptor.of(field.getName(), typeOf(field), null, side, List.of()))
                        .toList(),
                describe(kind, Place.CREDENTIALS, side),
                describe(kind, Place.AGENT, side),
                describe(kind, Place.ENTITY, side),
                List.of(),
                (kind.isSource() ? List.of("schema", "table") : List.of("scope", "collection"))
                        .stream()
                                .map(level -> Descriptor.of(level, "String", null, side, List.of()))
                                .toList(),
                new TreeMap<>(typeNames)
                        .entrySet().stream()
                                .filter(names -> !names.getValue().isEmpty())
                                .map(names -> new TypeNames(
                                        names.getKey(), names.getValue().get(0), names.getValue()))
                                .toList(),
                Arrays.stream(DataType.values())
                        .collect(Collectors.groupingBy(NodeInfo::family, TreeMap::new, Collectors.toList())));
    }

    static Map<DataType, List<String>> redisTypeNames() {
        Map<DataType, List<String>> names = new EnumMap<>(DataType.class);
        Arrays.stream(DataType.values()).forEach(type -> names.put(type, List.of(redisName(type))));
        return names;
    }

    static String redisName(DataType type) {
        return type == DataType.BYTE_ARRAY
                ? "binary"
                : type.name().replace("LOCAL_", "").toLowerCase(Locale.ROOT);
    }

    private static String family(DataType type) {
        return switch (type) {
            case STRING, BYTE_ARRAY -> "STRING";
            case SHORT, INT, LONG, FLOAT, DOUBLE, BIG_DECIMAL -> "NUMBER";
            case LOCAL_DATE_TIME, OFFSET_DATE_TIME -> "DATETIME";
            case LOCAL_DATE -> "DATE";
            case LOCAL_TIME, OFFSET_TIME -> "TIME";
            case BOOLEAN, ARRAY, MAP -> type.name();
        };
    }

    private static String typeOf(RecordComponent field) {
        return field.getType() == boolean.class ? "Boolean" : field.getType() == int.class ? "Int" : "String";
    }

    private static List<Descriptor> describe(AgentKind kind, Place place, String side) {
        return AgentService.catalogue(kind, place).stream()
                .map(setting -> describe(setting, side))
                .toList();
    }

    private static Descriptor describe(Setting<?> setting, String side) {
        SettingType<?> type = setting.type();
        String fallback = String.valueOf(setting.fallback());
        return Descriptor.of(
                setting.name(),
                type instanceof SettingType.Flag
                        ? "Boolean"
                        : type instanceof SettingType.WholeNumber ? "Int" : "String",
                fallback.isEmpty() || type.parse(fallback).isEmpty() ? null : fallback,
                side,
                type instanceof SettingType.Choice<?> choice
                        ? choice.options().stream().map(String::valueOf).toList()
                        : List.of());
    }

    record Descriptor(
            String key,
            String displayName,
            String type,
            @JsonProperty("default") @Nullable String fallback,
            String associatedAgentType,
            boolean isOptional,
            List<String> options) {
        static Descriptor of(String key, String type, @Nullable String fallback, String side, List<String> options) {
            String words = key.replaceAll("[A-Z]", " $0").toLowerCase(Locale.ROOT);
            return new Descriptor(
                    key, StringUtils.capitalize(words), type, fallback, side, !key.equals("host"), options);
        }
    }

    record TypeNames(DataType gluesyncDataType, String defaultType, List<String> supportedTypes) {}
}
