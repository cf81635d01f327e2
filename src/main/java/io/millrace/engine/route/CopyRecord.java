package io.millrace.engine.route;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.millrace.model.change.Column;
import io.millrace.redis.Footprint;
import io.millrace.source.Baseline;
import io.millrace.transform.ColumnMapper;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The latest copy that a route began, stored before its first write. Following from now counts as a copy of no rows.
 *
 * @param request the user's request that it serves
 * @param automatic Millrace began it to put something right
 *
 * @param baseline null if the copy has no place in a log
 * @param nestedSchema null for an entity without embeds
 * @param sweepOwed orphans may be left that the account was not allowed to look for
 * @param hasRows false if the route was told to follow from now; null in a record from before this was stored
 * @param columnIds see {@link ColumnMapper#columnIds} and {@code Transforms.withFunctionIds}; null in a record from before this was stored
 * @param beganAtMillis when it was ordered, which is before its rows were read; null in a record from before this was stored
 * @param formerKeys the keys that the route had before its recipe's, the latest first; null if it had no other
 */
public record CopyRecord(
        long copyId,
        long request,
        boolean automatic,
        Phase phase,
        @JsonProperty("recipe") RouteDefinition routeDefinition,
        Footprint footprint,
        EarlierMappings earlier,
        @Nullable Baseline baseline,
        @JsonProperty("nesting") @Nullable NestedSchema nestedSchema,
        boolean sweepOwed,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Boolean hasRows,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Map<String, Integer> columnIds,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Long beganAtMillis,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<List<Column>> formerKeys) {
    private static final int REMEMBERED_KEYS = 8;

    public enum Phase {
        /** As far as is known, Redis has never had anything of this route. */
        UNTOUCHED,
        WRITING,
        FINISHED
    }

    public boolean isFinished() {
        return phase == Phase.FINISHED;
    }

    /** A time as of which Redis has the whole table. Null unless this copy had rows and is finished. */
    public @Nullable Long copiedAsOf() {
        return isFinished() && !Boolean.FALSE.equals(hasRows) ? beganAtMillis : null;
    }

    /** Whether each name still means the column that it meant in the copy. A column of unknown id is taken to. */
    public boolean hasColumnsOf(Map<String, Integer> now) {
        Map<String, Integer> copied = Objects.requireNonNullElse(columnIds, now);
        return now.entrySet().stream()
                .allMatch(column -> column.getValue() == Column.UNKNOWN_ID
                        || copied.getOrDefault(column.getKey(), column.getValue())
                                .equals(column.getValue()));
    }

    /** The keys that the route has had since this copy, the latest first. */
    List<List<Column>> keysSoFar() {
        return Stream.concat(
                        Stream.of(routeDefinition.mapping().keys()),
                        Stream.ofNullable(formerKeys).flatMap(List::stream))
                .distinct()
                .limit(REMEMBERED_KEYS)
                .toList();
    }

    public CopyRecord writing() {
        return phase == Phase.UNTOUCHED ? with(Phase.WRITING, earlier, sweepOwed) : this;
    }

    /** What earlier mappings left is gone only if the copy wrote every row, and swept. */
    public CopyRecord finished() {
        return with(Phase.FINISHED, sweepOwed || Boolean.FALSE.equals(hasRows) ? earlier : earlier.swept(), sweepOwed);
    }

    public CopyRecord owingSweep() {
        return with(phase, earlier, true);
    }

    /** The log has stopped carrying its table, so its position holds under no mapping, not even its own. */
    public CopyRecord cutOff() {
        return adapted(routeDefinition.ofNoTable(), footprint, null, nestedSchema, columnIds);
    }

    /** After a change to the table or the mapping that needs no copy. */
    public CopyRecord adapted(
            RouteDefinition newRouteDefinition,
            Footprint newFootprint,
            @Nullable Baseline newBaseline,
            @Nullable NestedSchema newNestedSchema,
            @Nullable Map<String, Integer> newColumnIds) {
        return new CopyRecord(
                copyId,
                request,
                automatic,
                phase,
                newRouteDefinition,
                newFootprint,
                earlier,
                newBaseline,
                newNestedSchema,
                sweepOwed,
                hasRows,
                newColumnIds,
                beganAtMillis,
                newRouteDefinition
                                .mapping()
                                .keys()
                                .equals(routeDefinition.mapping().keys())
                        ? formerKeys
                        : keysSoFar());
    }

    /** Settles what a record from before {@code hasRows} leaves to the intent, which any later start command changes. */
    public CopyRecord settledFor(RoutePart route) {
        return new CopyRecord(
                copyId,
                request,
                automatic,
                phase,
                routeDefinition,
                footprint,
                earlier,
                baseline,
                nestedSchema,
                sweepOwed,
                route.hasRows(this),
                columnIds,
                beganAtMillis,
                formerKeys);
    }

    private CopyRecord with(Phase newPhase, EarlierMappings newEarlier, boolean owesSweep) {
        return new CopyRecord(
                copyId,
                request,
                automatic,
                newPhase,
                routeDefinition,
                footprint,
                newEarlier,
                baseline,
                nestedSchema,
                owesSweep,
                hasRows,
                columnIds,
                beganAtMillis,
                formerKeys);
    }
}
