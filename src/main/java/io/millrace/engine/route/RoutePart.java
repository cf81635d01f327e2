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
import io.millrace.model.pipeline.Setting;
import io.millrace.redis.Destination;
import io.millrace.transform.ColumnMapper;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One part of a route (an entity on one target), as the user configured it. This is the unit that delivery works on. A
 * route's mirrored, appended and invalidating outputs are separate parts, so that one can be repeated or copied again
 * without the others.
 *
 * @param leads whether this is the route's first part
 */
public record RoutePart(
        Entity entity, Route route, Destination destination, RouteDefinition routeDefinition, boolean leads) {
    public static Stream<RoutePart> partsOf(Pipeline pipeline) {
        return pipeline.entities().stream().flatMap(entity -> partsOf(pipeline, entity));
    }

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

    /** Returns the part's name in the checkpoint. */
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

    /** Returns whether the part's outputs follow their rows, as those that append or invalidate do not. */
    public boolean isMirror() {
        return !appends() && destination.isVerifiable();
    }

    public boolean appends() {
        return destination.appends();
    }

    /**
     * Returns whether error messages may quote key columns that are not written as fields. They may if the keys in
     * Redis show those columns anyway, and no column was excluded.
     */
    public boolean quotesKey() {
        return route.outputs().isEmpty() && route.mapping().selection() == Mapping.Selection.ONLY_LISTED;
    }

    /**
     * Returns whether the change is meant for this part. The journal has some changes in two forms; see
     * {@link Change.Audience}.
     */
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
     * Returns whether the part appends events, and so has no table to rebuild: it takes only inserts, or was started
     * without a copy. A copy would send old rows as if they were new events, so such a part is copied only when the
     * user asks.
     */
    public boolean carriesEvents(@Nullable CopyRecord record) {

        return appends() && (route.takesOnlyInserts() || !hasRows(record));
    }

    /**
     * Returns whether the last copy had rows or, if the record does not say, whether the desired state asks for a copy.
     */
    boolean hasRows(@Nullable CopyRecord record) {
        return Objects.requireNonNullElse(
                record == null ? null : record.hasRows(), desiredState().withCopy());
    }

    /**
     * Returns the mapping under each earlier key whose columns had left the table when the entity was saved, as after a
     * rename that cannot be traced. Changes from before then carry no other key, and the user cannot save the entity
     * with the old key again.
     */
    public Stream<Mapping> mappingsWithLostKeys(@Nullable CopyRecord record) {
        Mapping mapping = route.mapping();
        TableSchema saved = entity.savedTable(mapping);
        Predicate<Column> isLost = column -> saved.column(column.name()).isEmpty();
        return record == null || !appends()
                ? Stream.empty()
                : record.keysSoFar().stream()
                        .filter(key -> key.columns().stream().anyMatch(isLost))
                        .map(key -> mapping.withKeys(
                                key.columns(),
                                key.written().stream().filter(isLost).toList()));
    }

    public RoutePart withMapping(Mapping mapping) {
        return new RoutePart(entity, route.withMapping(mapping), destination, routeDefinition, leads);
    }

    /**
     * Returns the limit on the rate of a copy, or 0 if there is none.
     *
     * @param requested whether the user's latest command asked for the copy
     */
    public long rowsPerSecond(boolean requested) {
        Long commanded = desiredState().rowsPerSecond();
        return requested && commanded != null
                ? commanded
                : destination.settings().get(Setting.ROWS_PER_SECOND);
    }

    /** Returns whether the part follows changes, so that it is an error if the source's log cannot carry the table. */
    public boolean needsLog() {
        return desiredState().mode() == DesiredState.Mode.RUN && !entity.snapshotOnly();
    }

    public boolean embeds() {
        return !route.mapping().embeds().isEmpty();
    }

    /** Returns the entity's own table and then the embedded tables, each once. */
    public List<TableName> tables() {
        return route.mapping().tablesWith(entity.table());
    }

    /** Returns the table's schema with one more column for each embed. */
    public TableSchema widen(TableSchema table) {
        return Embed.widen(table, route.mapping().embeds());
    }

    public RowShape shapeOf(TableSchema table) {
        requireNoAwaitedColumns(table);
        return new ColumnMapper(route.mapping(), widen(table)).shape();
    }

    public void requireNoAwaitedColumns(TableSchema table) {
        List<Column> awaited = awaitedColumns(table);
        if (!awaited.isEmpty()) {
            throw ColumnMapper.waitingFor(awaited);
        }
    }

    /**
     * Returns the withheld columns that this part has to wait for. A mirror waits for none, because its next copy adds
     * them.
     */
    public List<Column> awaitedColumns(TableSchema table) {
        return appends() ? new ColumnMapper(route.mapping(), table).withheld() : List.of();
    }

    /** See {@link ColumnMapper#columnIds}. */
    public Map<String, Integer> columnIdsIn(TableSchema table) {
        return new ColumnMapper(route.mapping(), table).columnIds();
    }

    /** Returns the shape that the rows had when the entity was saved. */
    public RowShape savedShape() {
        return ColumnMapper.savedShape(entity, route);
    }

    /** Returns whether a copy that began under {@code other} can go on under this version of the part. */
    public boolean continues(RoutePart other) {
        return desiredState().isActive()
                && desiredState().request() == other.desiredState().request()
                && routeDefinition.equals(other.routeDefinition)
                && destination.settings().equals(other.destination.settings());
    }

    public record Key(
            String targetId, @JsonProperty("entityId") String partId) {}
}
