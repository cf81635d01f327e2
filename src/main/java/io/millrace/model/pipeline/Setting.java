package io.millrace.model.pipeline;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A named, typed option. Validation, forms and defaults all come from the settings that each {@link AgentKind} lists:
 * the constants here, and those that a source declares in its own folder. Two settings share a name where the agents
 * take different values for it.
 *
 * @param fallback the default; where a setting has none, a value that {@code type} does not accept
 * @param labels how forms word a source's own setting, under the keys "label", "hint" and "default" and the name of
 *     each choice. The words for the constants here are in {@code ui/settings.properties}.
 */
public record Setting<T>(
        String name, SettingType<T> type, T fallback, Place place, Role role, Map<String, String> labels) {
    private static final Map<Setting<?>, Scope> SCOPES = new LinkedHashMap<>();
    private static final long TEN_YEARS_IN_SECONDS = 315_360_000;

    public static final Setting<Long> SOURCE_CHANGE_RETENTION =
            of("sourceChangeRetention", SettingType.number(1, 87_600), 24L, Place.AGENT, Scope.SOURCES);
    public static final Setting<Long> MAX_SNAPSHOT_CONCURRENCY =
            of("maxSnapshotConcurrency", SettingType.number(1, 32), 2L, Place.AGENT, Scope.SOURCES);

    /** An option that a source may list. It applies only while {@link Tls#enabled()} is false. */
    public static final Setting<OptionalTls> OPTIONAL_TLS =
            option("optionalTls", SettingType.choice(OptionalTls.class), OptionalTls.NEVER, Role.NONE, Map.of());
    /** An option that a source may list. */
    public static final Setting<Boolean> VERIFY_HOST_NAME =
            option("verifyHostName", SettingType.FLAG, true, Role.IDENTIFIES_SERVER, Map.of());

    public static final Setting<Long> COMMAND_TIMEOUT_SECONDS =
            of("commandTimeoutSeconds", SettingType.number(1, 3600), 60L, Place.CREDENTIALS, Scope.TARGETS);
    public static final Setting<String> CLIENT_NAME =
            of("clientName", SettingType.TEXT, "millrace", Place.CREDENTIALS, Scope.TARGETS);
    public static final Setting<String> SENTINEL_MASTER =
            of("sentinelMaster", SettingType.TEXT, "", Place.CREDENTIALS, Scope.TARGETS);

    public static final Setting<Long> BATCH_SIZE =
            of("batchSize", SettingType.number(1, 100_000), 1000L, Place.ENTITY, Scope.TARGETS);
    /** 0 stands for no limit. */
    public static final Setting<Long> ROWS_PER_SECOND =
            of("rowsPerSecond", SettingType.number(0, 1_000_000_000), 0L, Place.ENTITY, Scope.TARGETS);

    public static final Setting<Long> WAIT_REPLICAS =
            of("waitReplicas", SettingType.number(0, 16), 0L, Place.ENTITY, Scope.TARGETS);
    public static final Setting<CheckpointPlace> CHECKPOINT =
            choice("checkpoint", CheckpointPlace.REDIS, Scope.TARGETS);
    public static final Setting<OnTargetLoss> ON_TARGET_LOSS =
            choice("onTargetLoss", OnTargetLoss.REBUILD, Scope.TARGETS);
    public static final Setting<BinaryEncoding> BINARY_ENCODING =
            choice("binaryEncoding", BinaryEncoding.HEX, Scope.TARGETS);
    public static final Setting<String> NULL_SENTINEL =
            of("nullSentinel", SettingType.TEXT, "", Place.ENTITY, Scope.TARGETS);
    public static final Setting<OnExpressionError> ON_EXPRESSION_ERROR =
            choice("onExpressionError", OnExpressionError.STOP, Scope.TARGETS);
    public static final Setting<String> DEAD_LETTER_KEY =
            of("deadLetterKey", SettingType.TEXT, "", Place.ENTITY, Scope.TARGETS);
    public static final Setting<Long> DEAD_LETTER_MAX_LEN =
            of("deadLetterMaxLen", SettingType.number(1, 10_000_000), 10_000L, Place.ENTITY, Scope.TARGETS);
    public static final Setting<Boolean> OWN_ROWS_ONLY = flag("ownRowsOnly", false, Scope.TARGETS);
    public static final Setting<Boolean> ALLOW_EVICTION = flag("allowEviction", false, Scope.TARGETS);

    public static final Setting<HashNulls> HASH_NULL_VALUE = choice("nullValue", HashNulls.EMPTY, Scope.KEYS);
    public static final Setting<Long> TTL_SECONDS =
            of("ttlSeconds", SettingType.number(0, 10 * TEN_YEARS_IN_SECONDS), 0L, Place.ENTITY, Scope.KEYS);
    /** Unless it is set, a TTL or an eviction policy turns it on. */
    public static final Setting<Boolean> ALLOW_MISSING = flag("allowMissing", false, Scope.KEYS);

    public static final Setting<Long> SNAPSHOT_WRITERS =
            of("snapshotWriters", SettingType.number(1, 10), 2L, Place.ENTITY, Scope.KEYS);

    /** 0 turns the patrol off. */
    public static final Setting<Long> PATROL_PERIOD_SECONDS =
            of("patrolPeriodSeconds", SettingType.number(0, TEN_YEARS_IN_SECONDS), 86_400L, Place.ENTITY, Scope.KEYS);

    public static final Setting<Long> PATROL_ROWS_PER_SECOND =
            of("patrolRowsPerSecond", SettingType.number(1, 1_000_000_000), 1000L, Place.ENTITY, Scope.KEYS);

    public static final Setting<String> STREAM_KEY = streamText("streamKey", "");
    public static final Setting<String> STREAM_KEY_TEMPLATE = streamText("streamKeyTemplate", "");
    public static final Setting<String> STREAM_KEY_PREFIX = streamText("streamKeyPrefix", "");
    public static final Setting<StreamLayout> LAYOUT = choice("layout", StreamLayout.FLAT, Scope.STREAMS);
    public static final Setting<MessageFormat> MESSAGE_FORMAT =
            choice("messageFormat", MessageFormat.COMPACT, Scope.STREAMS);
    public static final Setting<String> METADATA_PREFIX = streamText("metadataPrefix", "_");
    public static final Setting<String> PAYLOAD_FIELD = streamText("payloadField", "payload");
    public static final Setting<StreamNulls> STREAM_NULL_VALUE = choice("nullValue", StreamNulls.LIST, Scope.STREAMS);
    public static final Setting<Boolean> INCLUDE_BEFORE_IMAGE = flag("includeBeforeImage", false, Scope.STREAMS);
    public static final Setting<Boolean> EMIT_TRUNCATE_MARKERS = flag("emitTruncateMarkers", true, Scope.STREAMS);
    public static final Setting<Boolean> INCLUDE_POSITION = flag("includePosition", false, Scope.STREAMS);
    public static final Setting<TrimStrategy> TRIM_STRATEGY = choice("trimStrategy", TrimStrategy.NONE, Scope.STREAMS);
    public static final Setting<Long> TRIM_MAX_LEN =
            of("trimMaxLen", SettingType.number(1, Long.MAX_VALUE), 0L, Place.ENTITY, Scope.STREAMS);
    public static final Setting<Long> TRIM_RETENTION_SECONDS =
            of("trimRetentionSeconds", SettingType.number(1, TEN_YEARS_IN_SECONDS), 0L, Place.ENTITY, Scope.STREAMS);
    public static final Setting<Boolean> TRIM_APPROXIMATE = flag("trimApproximate", true, Scope.STREAMS);
    public static final Setting<Boolean> TRIM_ACKED_ONLY = flag("trimAckedOnly", false, Scope.STREAMS);

    /** Declares a setting that goes with an agent's credentials. */
    public static <T> Setting<T> option(
            String name, SettingType<T> type, T fallback, Role role, Map<String, String> labels) {
        return new Setting<>(name, type, fallback, Place.CREDENTIALS, role, labels);
    }

    /** The constants that have one of those scopes, in the order of their declarations. */
    public static List<Setting<?>> within(Scope... scopes) {
        return SCOPES.keySet().stream()
                .filter(setting -> List.of(scopes).contains(SCOPES.get(setting)))
                .toList();
    }

    private static <T> Setting<T> of(String name, SettingType<T> type, T fallback, Place place, Scope scope) {
        Setting<T> setting = new Setting<>(name, type, fallback, place, Role.NONE, Map.of());
        SCOPES.put(setting, scope);
        return setting;
    }

    private static <E extends Enum<E>> Setting<E> choice(String name, E fallback, Scope scope) {
        return of(name, SettingType.choice(fallback.getDeclaringClass()), fallback, Place.ENTITY, scope);
    }

    private static Setting<Boolean> flag(String name, boolean fallback, Scope scope) {
        return of(name, SettingType.FLAG, fallback, Place.ENTITY, scope);
    }

    private static Setting<String> streamText(String name, String fallback) {
        return of(name, SettingType.TEXT, fallback, Place.ENTITY, Scope.STREAMS);
    }

    /** Where a user may put a setting. */
    public enum Place {
        CREDENTIALS,
        AGENT,
        /** On the agent as the default, and on an entity to override it. */
        ENTITY
    }

    /** Which agents take one of the constants. */
    public enum Scope {
        SOURCES,
        TARGETS,
        KEYS,
        STREAMS
    }

    /** What a change of an option means to the rest of Millrace. */
    public enum Role {
        NONE,
        /** It decides which server is trusted, so a stored password is not kept when it changes. */
        IDENTIFIES_SERVER,
        /** It names the log that the source keeps for the pipeline. When it changes, the former log is dropped. */
        NAMES_LOG,
        /** It decides which changes the log carries, so tables may be copied again when it changes. */
        FILTERS_LOG
    }

    /** As libpq's sslmode: PREFER tries TLS first, and ALLOW only after the server has refused plain text. */
    public enum OptionalTls {
        NEVER,
        ALLOW,
        PREFER
    }

    public enum CheckpointPlace {
        REDIS,
        STORE
    }

    public enum OnTargetLoss {
        REBUILD,
        STOP
    }

    public enum OnExpressionError {
        STOP,
        DEAD_LETTER
    }

    public enum BinaryEncoding {
        HEX,
        BASE64,
        RAW
    }

    public enum HashNulls {
        EMPTY,
        OMIT,
        SENTINEL
    }

    public enum StreamNulls {
        LIST,
        SENTINEL
    }

    public enum StreamLayout {
        FLAT,
        JSON,
        DEBEZIUM
    }

    public enum MessageFormat {
        COMPACT,
        EXTENDED
    }

    public enum TrimStrategy {
        NONE,
        MAXLEN,
        MINID
    }
}
