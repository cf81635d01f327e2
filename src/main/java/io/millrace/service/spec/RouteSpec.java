package io.millrace.service.spec;

import static io.millrace.model.problem.Fix.set;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.annotation.Nulls;
import io.millrace.model.change.Column;
import io.millrace.model.change.Operation;
import io.millrace.model.change.RowShape;
import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.KeyNaming;
import io.millrace.model.pipeline.Mapping;
import io.millrace.model.pipeline.Names;
import io.millrace.model.pipeline.Route;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Refusal;
import io.millrace.transform.ColumnMapper;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How a user wants an entity to reach one or several targets.
 *
 * @param scope null for the table's schema
 * @param collection null for the table's name
 * @param allowedOperations null for all
 * @param settings each applies to those of the targets that take it
 */
public record RouteSpec(
        @Schema(description = "Names of targets, or in the API also their ids; all if left out")
        @JsonFormat(with = JsonFormat.Feature.ACCEPT_SINGLE_VALUE_AS_ARRAY)
        List<String> target,

        @JsonSetter(nulls = Nulls.SET) @Nullable String scope,
        @JsonSetter(nulls = Nulls.SET) @Nullable String collection,
        @Nullable KeyMapping keyMapping,
        @JsonUnwrapped ColumnSpec selection,
        @JsonUnwrapped ContentSpec content,
        @JsonSetter(nulls = Nulls.SET) @Nullable List<Operation> allowedOperations,
        @SettingsAt(Setting.Place.ENTITY) Map<String, String> settings) {

    public static final RouteSpec DEFAULT =
            new RouteSpec(List.of(), null, null, null, ColumnSpec.ALL, ContentSpec.NONE, null, Map.of());

    /** Describes what a route writes now, and leaves out what is at its default. */
    public static RouteSpec of(TableName table, Route route) {
        PresentColumns present = new PresentColumns(route.mapping());
        return of(table, route, present.selection(), present.keys());
    }

    /** Describes a route with its columns as they were saved, which no migration changes. */
    public static RouteSpec asSaved(TableName table, Route route) {
        Mapping mapping = route.mapping();
        return of(
                table,
                route,
                ColumnSpec.asSaved(mapping),
                mapping.keys().stream().map(Column::name).toList());
    }

    private static RouteSpec of(TableName table, Route route, ColumnSpec selection, List<String> keys) {
        KeyNaming naming = route.naming();
        KeyMapping key = new KeyMapping(
                naming.prefix(), naming.suffix(), unless(KeyNaming.DEFAULT_SEPARATOR, naming.separator()), keys);
        return new RouteSpec(
                List.of(route.targetId()),
                unless(table.schema(), naming.scope()),
                unless(table.name(), naming.collection()),
                unless(KeyMapping.DEFAULT, key),
                selection,
                ContentSpec.of(route),
                unless(
                        List.of(Operation.values()),
                        route.allowedOperations().stream().sorted().toList()),
                route.settings().texts());
    }

    /** Describes a saved route as Core Hub's long form shows it, which lists every column that is written. */
    public static RouteSpec spelledOut(Entity entity, Route route) {
        return spelledOut(entity, route, new PresentColumns(route.mapping()).keptOut());
    }

    /** Whether this has the route's columns as the long form shows them, or did before a migration kept some out. */
    public boolean spellsOut(Entity entity, Route route) {
        return hasColumnsOf(spelledOut(entity, route)) || hasColumnsOf(spelledOut(entity, route, List.of()));
    }

    private static RouteSpec spelledOut(Entity entity, Route route, List<String> keptOut) {
        RowShape shape = ColumnMapper.savedShape(entity, route);
        Map<String, String> written = new LinkedHashMap<>();
        shape.fields().stream()
                .filter(field -> field.cell() < entity.savedColumns().size())
                .filter(field -> !keptOut.contains(field.column().name()))
                .forEach(field -> written.put(field.column().name(), field.name()));
        return of(entity.table(), route)
                .withColumns(
                        ColumnSpec.writing(written),
                        shape.keys().stream()
                                .map(field -> field.column().name())
                                .toList());
    }

    static <T> @Nullable T unless(@Nullable T usual, @Nullable T value) {
        return Objects.equals(usual, value) ? null : value;
    }

    public RouteSpec withTarget(List<String> next) {
        return new RouteSpec(next, scope, collection, keyMapping, selection, content, allowedOperations, settings);
    }

    public RouteSpec withColumns(ColumnSpec next, List<String> keys) {
        KeyMapping key = new KeyMapping(key().prefix(), key().suffix(), key().separator(), keys);
        return new RouteSpec(target, scope, collection, key, next, content, allowedOperations, settings);
    }

    public RouteSpec withContent(ContentSpec next) {
        return new RouteSpec(target, scope, collection, keyMapping, selection, next, allowedOperations, settings);
    }

    public RouteSpec withSettings(Map<String, String> next) {
        return new RouteSpec(target, scope, collection, keyMapping, selection, content, allowedOperations, next);
    }

    public KeyMapping key() {
        return Objects.requireNonNullElse(keyMapping, KeyMapping.DEFAULT);
    }

    /** Whether both routes choose the same columns, under the same names, with the same key columns. */
    public boolean hasColumnsOf(RouteSpec other) {
        return selection.equals(other.selection)
                && key().keys().equals(other.key().keys());
    }

    public KeyNaming namingOf(TableName table) {
        return new KeyNaming(
                Names.bounded("scope", Objects.requireNonNullElse(scope, table.schema())),
                Names.bounded("collection", Objects.requireNonNullElse(collection, table.name())),
                Names.bounded("keyMapping.prefix", key().prefix()),
                Names.bounded("keyMapping.suffix", key().suffix()),
                Names.bounded(
                        "keyMapping.separator",
                        Objects.requireNonNullElse(key().separator(), KeyNaming.DEFAULT_SEPARATOR)));
    }

    public Set<Operation> operations() {
        if (allowedOperations != null && allowedOperations.isEmpty()) {
            throw Refusal.invalid(
                            "'allowedOperations' is empty.",
                            Fix.of("Leave it out to allow all. To copy only, {}.", set("snapshotOnly", true)))
                    .at("allowedOperations");
        }
        return allowedOperations == null ? Set.of(Operation.values()) : Set.copyOf(allowedOperations);
    }

    RouteSpec checked() {
        Refusals.checkAll(
                selection::kept, content::toOutputs, () -> EmbedSpec.check(content.embed()), this::operations);
        return this;
    }

    /**
     * The parts of a key other than its scope and collection.
     *
     * @param keys empty for the table's own key
     */
    @Schema(name = "KeyMappingRequest")
    public record KeyMapping(
            String prefix,
            String suffix,
            @JsonSetter(nulls = Nulls.SET) @Nullable String separator,
            List<String> keys) {
        static final KeyMapping DEFAULT = new KeyMapping("", "", null, List.of());
    }
}
