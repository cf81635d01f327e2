package io.millrace.model.pipeline;

import static io.millrace.model.pipeline.AgentKind.MARIADB;
import static io.millrace.model.pipeline.AgentKind.MONGODB;
import static io.millrace.model.pipeline.AgentKind.MYSQL;
import static io.millrace.model.pipeline.AgentKind.POSTGRESQL;
import static io.millrace.model.pipeline.AgentKind.REDIS;
import static io.millrace.model.pipeline.AgentKind.REDIS_STREAMS;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * A named, typed option. The constants here are the whole catalogue: validation, the descriptors that clients read and
 * the defaults all come from it. Two settings share a name where the agents take different values for it.
 *
 * @param fallback the default; where a setting has none, a value that {@code type} does not accept
 */
public record Setting<T>(String name, SettingType<T> type, T fallback, Place place, Set<AgentKind> agents) {
    private static final List<Setting<?>> ALL = new ArrayList<>();
    private static final long TEN_YEARS_IN_SECONDS = 315_360_000;

    public static final Setting<Long> SOURCE_CHANGE_RETENTION = of(
            "sourceChangeRetention",
            SettingType.number(1, 87_600),
            24L,
            Place.AGENT,
            POSTGRESQL,
            MYSQL,
            MARIADB,
            MONGODB);
    public static final Setting<Long> MAX_SNAPSHOT_CONCURRENCY = of(
            "maxSnapshotConcurrency", SettingType.number(1, 32), 2L, Place.AGENT, POSTGRESQL, MYSQL, MARIADB, MONGODB);
    public static final Setting<String> PUBLICATION_NAME =
            of("publicationName", SettingType.TEXT, "", Place.CREDENTIALS, POSTGRESQL);
    public static final Setting<String> SLOT_NAME = of("slotName", SettingType.TEXT, "", Place.CREDENTIALS, POSTGRESQL);
    public static final Setting<String> REPLICATION_HOST =
            of("replicationHost", SettingType.TEXT, "", Place.CREDENTIALS, POSTGRESQL);
    public static final Setting<Long> REPLICATION_PORT =
            of("replicationPort", SettingType.number(0, 65_535), 0L, Place.CREDENTIALS, POSTGRESQL);
    /** It applies only while {@link Tls#enabled()} is false. */
    public static final Setting<OptionalTls> OPTIONAL_TLS = of(
            "optionalTls",
            SettingType.choice(OptionalTls.class),
            OptionalTls.NEVER,
            Place.CREDENTIALS,
            POSTGRESQL,
            MYSQL,
            MARIADB);

    public static final Setting<Boolean> VERIFY_HOST_NAME =
            of("verifyHostName", SettingType.FLAG, true, Place.CREDENTIALS, POSTGRESQL, MYSQL, MARIADB, MONGODB);
    public static final Setting<ChannelBinding> CHANNEL_BINDING = of(
            "channelBinding",
            SettingType.choice(ChannelBinding.class),
            ChannelBinding.PREFER,
            Place.CREDENTIALS,
            POSTGRESQL);
    public static final Setting<Boolean> SRV = of("srv", SettingType.FLAG, false, Place.CREDENTIALS, MONGODB);
    public static final Setting<AuthMechanism> AUTH_MECHANISM = of(
            "authMechanism",
            SettingType.choice(AuthMechanism.class),
            AuthMechanism.DEFAULT,
            Place.CREDENTIALS,
            MONGODB);
    public static final Setting<String> AUTH_SOURCE =
            of("authSource", SettingType.TEXT, "admin", Place.CREDENTIALS, MONGODB);
    public static final Setting<String> REPLICA_SET =
            of("replicaSet", SettingType.TEXT, "", Place.CREDENTIALS, MONGODB);

    public static final Setting<Long> COMMAND_TIMEOUT_SECONDS =
            of("commandTimeoutSeconds", SettingType.number(1, 3600), 60L, Place.CREDENTIALS, REDIS, REDIS_STREAMS);
    public static final Setting<String> CLIENT_NAME =
            of("clientName", SettingType.TEXT, "millrace", Place.CREDENTIALS, REDIS, REDIS_STREAMS);
    public static final Setting<String> SENTINEL_MASTER =
            of("sentinelMaster", SettingType.TEXT, "", Place.CREDENTIALS, REDIS, REDIS_STREAMS);

    public static final Setting<Long> BATCH_SIZE =
            of("batchSize", SettingType.number(1, 100_000), 1000L, Place.ENTITY, REDIS, REDIS_STREAMS);
    public static final Setting<Long> WAIT_REPLICAS =
            of("waitReplicas", SettingType.number(0, 16), 0L, Place.ENTITY, REDIS, REDIS_STREAMS);
    public static final Setting<CheckpointPlace> CHECKPOINT =
            choice("checkpoint", CheckpointPlace.REDIS, REDIS, REDIS_STREAMS);
    public static final Setting<OnTargetLoss> ON_TARGET_LOSS =
            choice("onTargetLoss", OnTargetLoss.REBUILD, REDIS, REDIS_STREAMS);
    public static final Setting<BinaryEncoding> BINARY_ENCODING =
            choice("binaryEncoding", BinaryEncoding.HEX, REDIS, REDIS_STREAMS);
    public static final Setting<String> NULL_SENTINEL =
            of("nullSentinel", SettingType.TEXT, "", Place.ENTITY, REDIS, REDIS_STREAMS);
    public static final Setting<OnExpressionError> ON_EXPRESSION_ERROR =
            choice("onExpressionError", OnExpressionError.STOP, REDIS, REDIS_STREAMS);
    public static final Setting<String> DEAD_LETTER_KEY =
            of("deadLetterKey", SettingType.TEXT, "", Place.ENTITY, REDIS, REDIS_STREAMS);
    public static final Setting<Long> DEAD_LETTER_MAX_LEN =
            of("deadLetterMaxLen", SettingType.number(1, 10_000_000), 10_000L, Place.ENTITY, REDIS, REDIS_STREAMS);
    public static final Setting<Boolean> OWN_ROWS_ONLY = flag("ownRowsOnly", false, REDIS, REDIS_STREAMS);

    public static final Setting<HashNulls> HASH_NULL_VALUE = choice("nullValue", HashNulls.EMPTY, REDIS);
    public static final Setting<Long> TTL_SECONDS =
            of("ttlSeconds", SettingType.number(0, 10 * TEN_YEARS_IN_SECONDS), 0L, Place.ENTITY, REDIS);
    /** Unless it is set, a TTL or an eviction policy turns it on. */
    public static final Setting<Boolean> ALLOW_MISSING = flag("allowMissing", false, REDIS);

    public static final Setting<Long> SNAPSHOT_WRITERS =
            of("snapshotWriters", SettingType.number(1, 10), 2L, Place.ENTITY, REDIS);

    public static final Setting<String> STREAM_KEY = streamText("streamKey", "");
    public static final Setting<String> STREAM_KEY_TEMPLATE = streamText("streamKeyTemplate", "");
    public static final Setting<String> STREAM_KEY_PREFIX = streamText("streamKeyPrefix", "");
    public static final Setting<StreamLayout> LAYOUT = choice("layout", StreamLayout.FLAT, REDIS_STREAMS);
    public static final Setting<MessageFormat> MESSAGE_FORMAT =
            choice("messageFormat", MessageFormat.COMPACT, REDIS_STREAMS);
    public static final Setting<String> METADATA_PREFIX = streamText("metadataPrefix", "_");
    public static final Setting<String> PAYLOAD_FIELD = streamText("payloadField", "payload");
    public static final Setting<StreamNulls> STREAM_NULL_VALUE = choice("nullValue", StreamNulls.LIST, REDIS_STREAMS);
    public static final Setting<Boolean> INCLUDE_BEFORE_IMAGE = flag("includeBeforeImage", false, REDIS_STREAMS);
    public static final Setting<Boolean> EMIT_TRUNCATE_MARKERS = flag("emitTruncateMarkers", true, REDIS_STREAMS);
    public static final Setting<Boolean> INCLUDE_POSITION = flag("includePosition", false, REDIS_STREAMS);
    public static final Setting<Boolean> ALLOW_EVICTION = flag("allowEviction", false, REDIS_STREAMS);
    public static final Setting<TrimStrategy> TRIM_STRATEGY = choice("trimStrategy", TrimStrategy.NONE, REDIS_STREAMS);
    public static final Setting<Long> TRIM_MAX_LEN =
            of("trimMaxLen", SettingType.number(1, Long.MAX_VALUE), 0L, Place.ENTITY, REDIS_STREAMS);
    public static final Setting<Long> TRIM_RETENTION_SECONDS =
            of("trimRetentionSeconds", SettingType.number(1, TEN_YEARS_IN_SECONDS), 0L, Place.ENTITY, REDIS_STREAMS);
    public static final Setting<Boolean> TRIM_APPROXIMATE = flag("trimApproximate", true, REDIS_STREAMS);
    public static final Setting<Boolean> TRIM_ACKED_ONLY = flag("trimAckedOnly", false, REDIS_STREAMS);

    public static List<Setting<?>> all() {
        return List.copyOf(ALL);
    }

    private static <T> Setting<T> of(String name, SettingType<T> type, T fallback, Place place, AgentKind... agents) {
        Setting<T> setting = new Setting<>(name, type, fallback, place, Set.of(agents));
        ALL.add(setting);
        return setting;
    }

    private static <E extends Enum<E>> Setting<E> choice(String name, E fallback, AgentKind... agents) {
        return of(name, SettingType.choice(fallback.getDeclaringClass()), fallback, Place.ENTITY, agents);
    }

    private static Setting<Boolean> flag(String name, boolean fallback, AgentKind... agents) {
        return of(name, SettingType.FLAG, fallback, Place.ENTITY, agents);
    }

    private static Setting<String> streamText(String name, String fallback) {
        return of(name, SettingType.TEXT, fallback, Place.ENTITY, REDIS_STREAMS);
    }

    /** Where a user may put a setting. */
    public enum Place {
        CREDENTIALS,
        AGENT,
        /** On the agent as the default, and on an entity to override it. */
        ENTITY
    }

    /** As libpq's sslmode: PREFER tries TLS first, and ALLOW only after the server has refused plain text. */
    public enum OptionalTls {
        NEVER,
        ALLOW,
        PREFER
    }

    public enum ChannelBinding {
        DISABLE,
        PREFER,
        REQUIRE
    }

    public enum AuthMechanism {
        DEFAULT,
        SCRAM_SHA_1,
        SCRAM_SHA_256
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
