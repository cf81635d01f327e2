package io.millrace.api.corehub;

import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.SettingType;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.pipeline.SettingsCheck;
import io.millrace.model.problem.Refusal;
import java.math.BigDecimal;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Settings from a request, under Millrace's names. Core Hub's settings are translated if they have a counterpart,
 * dropped if they only tune Gluesync, and refused if they would change the data.
 *
 * @param reset the names that were given as null
 */
record CoreHubSettings(Map<String, String> given, Set<String> reset) {
    private static final String TTL_MILLIS = "ttlValue";
    private static final String WRITERS = "snapshotWritingConcurrency";
    private static final Map<String, Setting<Long>> ALIASES = Map.of(
            TTL_MILLIS,
            Setting.TTL_SECONDS,
            "maxWriteBatchSize",
            Setting.BATCH_SIZE,
            WRITERS,
            Setting.SNAPSHOT_WRITERS);

    private static final Set<String> TUNING = Set.of(
            "enableRecursionProtection",
            "maxConcurrency",
            "maxConnectionsCount",
            "maxDeleteBatchSize",
            "maxFetchItemsCountPerIteration",
            "maxItemsCountPerIteration",
            "maxMigrationItemsCountPerIteration",
            "maxTransactionMessageKbSize",
            "maxWriteBulkSize",
            "minConnectionsCount",
            "partitionSettings",
            "pollingIntervalMilliseconds",
            "resumableSnapshot",
            "trimTextColumns",
            "unchangedDataFilterType",
            "useBulkOperationsDuringCDC",
            "useBulkOperationsWhileSnapshot");

    /** Core Hub's policies, each with the one value that asks for what Millrace does anyway. */
    private static final Map<String, String> POLICIES = Map.of(
            "insertConflictStrategy", "UPSERT",
            "changedColumnsPolicy", "DISABLED",
            "nullValuePolicy", "WRITE_NULL",
            "absentFieldPolicy", "WRITE_NULL",
            "valueRendering", "TRIMMED",
            "distinctCaseInsensitiveKeyData", "false",
            "disableTruncateOnSnapshot", "false");

    private static final Set<String> UNSUPPORTED = Set.of(
            "columnWritePolicies",
            "mappingFunctionInfo",
            "postSnapshotCommand",
            "preSnapshotCommand",
            "snapshotDeleteFilter",
            "udf");

    private static final String OWN_PLACE =
            "beside 'table' in the short form, or in the target's customProperties in the long one";
    private static final String TARGET_TYPE = "in the target's entityType, in the long form";
    /** The names that are understood in only one place of a request, each with that place. */
    private static final Map<String, String> PLACES = Map.of(
            "where", OWN_PLACE,
            "computed", OWN_PLACE,
            "outputs", OWN_PLACE,
            "embed", OWN_PLACE,
            "filter", TARGET_TYPE,
            "fieldFunctions", TARGET_TYPE,
            "whereClause", "in the source's tablesProperties, in the long form");

    /** @param kinds the agents that the settings may be meant for */
    static CoreHubSettings translate(Map<String, ? extends @Nullable Object> wire, Collection<AgentKind> kinds) {
        CoreHubSettings settings = new CoreHubSettings(new HashMap<>(), new HashSet<>());
        wire.forEach((name, value) -> {
            refuseIfUnsupported(name, value);
            if (!isCoreHubsAlone(name)) {
                settings.add(name, value, kinds);
            }
        });
        return settings;
    }

    /** Returns whether a field of that name means a setting, wherever in a request it stands. */
    static boolean isSetting(String name) {
        return ALIASES.containsKey(name) || SettingsCheck.find(name).isPresent();
    }

    static boolean isCoreHubsAlone(String name) {
        return TUNING.contains(name)
                || POLICIES.containsKey(name)
                || UNSUPPORTED.contains(name)
                || PLACES.containsKey(name);
    }

    static void refuseIfUnsupported(String name, @Nullable Object value) {
        if (CoreHubFormat.isUnused(value)) {
            return;
        }
        if (UNSUPPORTED.contains(name)) {
            throw Refusal.invalid(
                    "'" + name + "' is not supported, and leaving it aside would put other data in Redis than you"
                            + " asked for.",
                    "Remove it. To filter rows or compute values, see 'where' and 'computed' in docs/expressions.md.");
        }
        if (PLACES.containsKey(name)) {
            throw Refusal.invalid("'" + name + "' has no meaning where it stands.", "Put it " + PLACES.get(name) + ".");
        }
        String usual = POLICIES.get(name);
        if (usual != null && !usual.equalsIgnoreCase(String.valueOf(value))) {
            throw Refusal.invalid("'" + name + "' can only be " + usual + ".", "Set it to that, or remove it.");
        }
    }

    /** Returns the settings for a response, with numbers and flags as JSON numbers and booleans. */
    static Map<String, Object> show(Settings settings, AgentKind kind) {
        Map<String, Object> shown = new TreeMap<>();
        for (Setting<?> setting : kind.settings()) {
            settings.find(setting).ifPresent(value -> shown.put(setting.name(), value));
        }
        return shown;
    }

    private void add(String wireName, @Nullable Object value, Collection<AgentKind> kinds) {
        Setting<Long> alias = ALIASES.get(wireName);
        String name = alias == null ? wireName : alias.name();
        if (value instanceof Map || value instanceof Collection) {
            throw Refusal.invalid(
                    "The setting " + Refusal.quote(wireName) + " is an object or an array.",
                    "Give each setting as a text, a number, true or false.");
        }
        String text = value == null ? "" : value.toString();
        if (value instanceof BigDecimal) {
            // Spreadsheets and some languages write every number as 3600.0.
            text = text.replaceFirst("\\.0+$", "");
        }
        if (alias != null && kinds.stream().noneMatch(kind -> kind.settings().contains(alias))) {
            // Clients send these to every kind of agent. Only an expiry that would not happen matters.
            if (!wireName.equals(TTL_MILLIS) || text.isEmpty() || text.equals("0")) {
                return;
            }
        }
        if (value == null || (alias != null && text.isEmpty())) {
            reset.add(name);
            return;
        }
        String translated = wireName.equals(TTL_MILLIS) ? seconds(text) : text;
        String earlier = given.put(name, translated);
        if (earlier != null && !earlier.equals(translated)) {
            throw Refusal.invalid(
                    "The setting '" + name + "' is given under both of its names, with different values.",
                    "Give only '" + name + "'.");
        }
    }

    /** Converts milliseconds to seconds, rounding up because 0 would mean that keys never expire. */
    private static String seconds(String millis) {
        return SettingType.number(0, Long.MAX_VALUE)
                .parse(millis)
                .map(value -> String.valueOf((value + 999) / 1000))
                .orElseThrow(() -> Refusal.invalid(
                        "The setting 'ttlValue' cannot be " + Refusal.quote(millis) + ".",
                        "It must be a whole number of milliseconds."));
    }
}
