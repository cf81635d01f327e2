package io.millrace.engine.route;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.millrace.model.change.Change;
import io.millrace.model.change.Column;
import io.millrace.model.change.Operation;
import io.millrace.model.change.RowShape;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.DesiredState;
import io.millrace.model.pipeline.Embed;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Mapping;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import io.millrace.redis.Destination;
import io.millrace.transform.ColumnMapper;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One part of an entity on one target, as the user wants it. Mirrored, appended and invalidating outputs are parts of their
 * own, so that one can be repeated or copied again without the others.
 *
 * @param leads whether it is its route's first part
 */
public record RoutePart(
        Entity entity, Route route, Destination destination, RouteDefinition routeDefinition, boolean leads) {
    /** On all its targets. */
    public static Stream<RoutePart> partsOf(Pipeline pipeline, Entity entity) {
        return entity.routes().stream()
                .flatMap(route -> partsOf(pipeline, entity, route, pipeline.agent(route.targetId())).stream());
    }

    public static List<RoutePart> partsOf(Pipeline pipeline, Entity entity, Route route, Agent target) {
        List<RoutePart> routeParts = new ArrayList<>();
        for (Destination part : Destination.of(entity, route, target, pipeline.variables())
                .parts(route.outputs(), pipeline.variables())) {
            routeParts.add(
                    new RoutePart(entity, route, part, RouteDefinition.of(entity, route, part), routeParts.isEmpty()));
        }
        return routeParts;
    }

    /** Its name in the checkpoint. */
    public String id() {
        return destination.partId();
    }

    public Key key() {
        return new Key(route.targetId(), id());
    }

    public DesiredState desiredState() {
        return entity.desiredState();
    }

    public DesiredState.Part part() {
        return new DesiredState.Part(route.targetId(), id());
    }

    public boolean appends() {
        return destination.appends();
    }

    /** Whether errors may quote key columns that are no fields: the keys in Redis show them, and none was excluded. */
    public boolean quotesKey() {
        return route.outputs().isEmpty() && route.mapping().selection() == Mapping.Selection.ONLY_LISTED;
    }

    /** Whether the change is meant for this part, if the log has it in two forms. */
    public boolean takes(Change change) {
        return switch (change.audience()) {
            case ALL -> true;
            case INSERT_STREAMS -> appendsOnlyInserts();
            case OTHER_ROUTES -> !appendsOnlyInserts();
        };
    }

    private boolean appendsOnlyInserts() {
        return appends() && route.takesOnlyInserts();
    }

    public boolean deletes() {
        return route.allowedOperations().contains(Operation.DELETE);
    }

    /**
     * Whether it appends events, and has no table to rebuild: it takes only inserts, or was started without a copy. A copy
     * would send old rows as if they were new, so it gets one only when the user asks.
     */
    public boolean carriesEvents(@Nullable CopyRecord record) {

        return appends() && (route.takesOnlyInserts() || !hasRows(record));
    }

    /** Whether its last copy had rows or, where that is not recorded, whether it is told to copy. */
    boolean hasRows(@Nullable CopyRecord record) {
        return Objects.requireNonNullElse(
                record == null ? null : record.hasRows(), desiredState().withCopy());
    }

    /**
     * The mapping under each earlier key that had left the table when the entity was saved, as after a rename that cannot
     * be traced. Changes from before that have no other key, and the user cannot save the entity with it again.
     */
    public Stream<Mapping> mappingsWithLostKeys(@Nullable CopyRecord record) {
        Mapping mapping = route.mapping();
        TableSchema saved = entity.savedTable(mapping);
        return record == null || !appends()
                ? Stream.empty()
                : record.keysSoFar().stream()
                        .filter(key -> key.stream()
                                .anyMatch(column -> saved.column(column.name()).isEmpty()))
                        .map(mapping::withKeys);
    }

    public RoutePart withMapping(Mapping mapping) {
        return new RoutePart(entity, route.withMapping(mapping), destination, routeDefinition, leads);
    }

    /** Whether it is an error if the source's log cannot carry the table. */
    public boolean needsLog() {
        return desiredState().mode() == DesiredState.Mode.RUN && !entity.snapshotOnly();
    }

    public boolean embeds() {
        return !route.mapping().embeds().isEmpty();
    }

    /** The entity's own, and then the embedded ones, each once. */
    public List<TableName> tables() {
        return route.mapping().tablesWith(entity.table());
    }

    /** The table with a column for each embed. */
    public TableSchema widen(TableSchema table) {
        return Embed.widen(table, route.mapping().embeds());
    }

    public RowShape shapeOf(TableSchema table) {
        List<Column> awaited = awaitedColumns(table);
        if (!awaited.isEmpty()) {
            throw ColumnMapper.waitingFor(awaited);
        }
        return new ColumnMapper(route.mapping(), widen(table)).shape();
    }

    /** The withheld columns without which this part must not go on. A mirror has none, since its next copy adds them. */
    public List<Column> awaitedColumns(TableSchema table) {
        return appends() ? new ColumnMapper(route.mapping(), table).withheld() : List.of();
    }

    /** See {@link ColumnMapper#columnIds}. */
    public Map<String, Integer> columnIdsIn(TableSchema table) {
        return new ColumnMapper(route.mapping(), table).columnIds();
    }

    /** As of when the entity was saved. */
    RowShape savedShape() {
        return ColumnMapper.savedShape(entity, route);
    }

    /** Whether a copy that began under the other can go on under this. */
    public boolean continues(RoutePart other) {
        return desiredState().isActive()
                && desiredState().request() == other.desiredState().request()
                && routeDefinition.equals(other.routeDefinition)
                && destination.settings().equals(other.destination.settings());
    }

    public record Key(
            String targetId, @JsonProperty("entityId") String partId) {}
}
