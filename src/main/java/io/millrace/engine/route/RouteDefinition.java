package io.millrace.engine.route;

import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.KeyNaming;
import io.millrace.model.pipeline.Mapping;
import io.millrace.model.pipeline.Output;
import io.millrace.model.pipeline.Route;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Settings;
import io.millrace.redis.Destination;
import java.util.List;

/**
 * Everything that decides what a row becomes in Redis. When it changes, what a mirror wrote before is outdated.
 *
 * @param valueSettings the settings that affect how values are written, where they differ from their defaults
 */
public record RouteDefinition(
        TableName table,
        boolean snapshotOnly,
        KeyNaming naming,
        Mapping mapping,
        List<Output> outputs,
        Settings valueSettings) {
    private static final List<Setting<?>> VALUE_SETTINGS =
            List.of(Setting.BINARY_ENCODING, Setting.HASH_NULL_VALUE, Setting.NULL_SENTINEL, Setting.TTL_SECONDS);

    static RouteDefinition of(Entity entity, Route route, Destination destination) {
        Settings valueSettings = Settings.NONE;
        for (Setting<?> setting : VALUE_SETTINGS) {
            valueSettings = withChosen(valueSettings, setting, destination.settings());
        }
        return new RouteDefinition(
                entity.table(),
                entity.snapshotOnly(),
                destination.naming(),
                route.mapping().withoutTraces(),
                destination.outputs(),
                valueSettings);
    }

    private static <T> Settings withChosen(Settings into, Setting<T> setting, Settings from) {
        T value = from.get(setting);
        return setting.fallback().equals(value) ? into : into.with(setting, value);
    }

    RouteDefinition ofNoTable() {
        return new RouteDefinition(new TableName("", ""), snapshotOnly, naming, mapping, outputs, valueSettings);
    }

    /** Returns whether a copy that was made under the earlier definition has to be made again. */
    public boolean outdates(RouteDefinition earlier, boolean appends) {
        return !followsSameLog(earlier) || !(appends || equals(earlier));
    }

    /**
     * Returns whether a position that was reached under the other definition is still valid, because the log has
     * carried this table all along.
     */
    public boolean followsSameLog(RouteDefinition other) {
        return table.equals(other.table) && snapshotOnly == other.snapshotOnly;
    }
}
