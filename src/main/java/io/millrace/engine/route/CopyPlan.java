package io.millrace.engine.route;

import io.millrace.model.pipeline.DesiredState.WriteMethod;
import io.millrace.redis.Destination;
import io.millrace.redis.Footprint;
import io.millrace.redis.Progress;
import io.millrace.redis.StaleFields;
import io.millrace.source.Baseline;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A copy that is due, and what it must do besides writing rows: which marker to send and which keys to sweep.
 *
 * @param previous the record of the route's previous copy
 * @param progress what the checkpoint in Redis says of the route
 * @param inherited what the entity left in Redis before it was deleted and added again; it matters only to the first
 *     copy
 * @param touched whether Redis may hold something that this route wrote
 */
public record CopyPlan(
        long copyId,
        RoutePart routePart,
        CopyReason reason,
        @Nullable CopyRecord previous,
        @Nullable Progress progress,
        List<Footprint> inherited,
        boolean touched,
        boolean maySweep,
        long requestedAtMillis) {

    public CopyPlan withRoutePart(RoutePart next) {
        return new CopyPlan(copyId, next, reason, previous, progress, inherited, touched, maySweep, requestedAtMillis);
    }

    public boolean hasRows() {
        return reason.kind() != CopyReason.Kind.FROM_NOW;
    }

    /** Returns whether the table has to be read. For a cache that is only invalidated, the sweep alone is enough. */
    public boolean readsRows() {
        return hasRows() && routePart.destination().role() != Destination.Role.INVALIDATE;
    }

    public boolean needsMarker() {
        return hasRows() && (touched || method() == WriteMethod.REPLACE);
    }

    /** Returns the record to store before the copy's first write. */
    public CopyRecord record(
            Footprint footprint,
            Map<String, Integer> columnIds,
            @Nullable Baseline baseline,
            @Nullable NestedSchema nestedSchema) {
        boolean owesSweep =
                (!maySweep && !sweeps(footprint).isEmpty()) || (previous != null && previous.sweepOwed() && !hasRows());
        return new CopyRecord(
                copyId,
                routePart.desiredState().request(),
                reason.isAutomatic(),
                touched ? CopyRecord.Phase.WRITING : CopyRecord.Phase.UNTOUCHED,
                routePart.routeDefinition(),
                footprint,
                mappings(footprint),
                baseline,
                nestedSchema,
                owesSweep,
                hasRows(),
                columnIds,
                requestedAtMillis,
                null,
                progress == null ? null : CopyRecord.EarlierCopy.of(progress));
    }

    public StaleFields staleFields(Footprint footprint) {
        return StaleFields.of(earlier(footprint), footprint);
    }

    /**
     * Returns the earlier keys that must be removed before the first row, because the copy needs the same keys for
     * another Redis type.
     */
    public List<Footprint> obstructions(Footprint footprint) {
        return hasRows()
                ? earlier(footprint).stream()
                        .flatMap(old -> old.inTheWayOf(footprint).stream())
                        .toList()
                : List.of();
    }

    /** Returns the footprints to sweep for orphans once the rows are written. */
    public List<Footprint> sweeps(Footprint footprint) {
        if (routePart.appends() || !hasRows()) {
            return List.of();
        }
        // If deletes are not delivered, the user wants to keep the keys of deleted rows, and they exist nowhere else.
        boolean hasOrphans = touched && routePart.deletes();
        boolean sweepPending = previous != null && hasOrphans && (!previous.isFinished() || previous.sweepOwed());
        boolean sweepsOwnKeys = sweepPending
                || switch (method()) {
                    case AUTOMATIC -> hasOrphans;
                    // A copy overwrites the row notes that say where a row's look-ups were, so only a sweep can find
                    // the old look-ups.
                    case OVERWRITE -> hasOrphans && !footprint.outputs().isEmpty();
                    case REPLACE -> true;
                };
        List<Footprint> sweeps = new ArrayList<>();
        earlier(footprint).stream()
                // A footprint with unknown fields only repeats the keys of another footprint.
                .filter(old -> !old.hasUnknownFields())
                .flatMap(old -> routePart.deletes() ? Stream.of(old) : old.givenUpBy(footprint).stream())
                .forEach(old -> old.besides(footprint).ifPresent(sweeps::add));
        if (sweepsOwnKeys) {
            sweeps.add(footprint);
        }
        return sweeps;
    }

    private List<Footprint> earlier(Footprint footprint) {
        return mappings(footprint).left();
    }

    private EarlierMappings mappings(Footprint footprint) {
        if (routePart.appends()) {
            return EarlierMappings.NONE;
        }
        if (previous != null && touched) {
            return previous.earlier().replacing(previous.footprint(), footprint, mayHaveGoneBack(previous));
        }
        // There is no usable record of earlier copies: the store was rebuilt, or the copy replaces what a deleted
        // entity wrote.
        return touched || needsMarker()
                ? new EarlierMappings(
                        Stream.concat(Stream.of(footprint.withUnknownFields()), inherited.stream())
                                .toList(),
                        List.of())
                : EarlierMappings.NONE;
    }

    /** Redis may have been restored while the route was held, so the reason for this copy need not show the loss. */
    private boolean mayHaveGoneBack(CopyRecord last) {
        return reason.kind() == CopyReason.Kind.TARGET_LOST || !last.explains(progress);
    }

    private WriteMethod method() {
        return reason.isAutomatic()
                ? WriteMethod.AUTOMATIC
                : routePart.desiredState().methodFor(routePart.part());
    }
}
