package io.millrace.engine.route;

import io.millrace.model.pipeline.DesiredState.WriteMethod;
import io.millrace.redis.Footprint;
import io.millrace.redis.Owed;
import io.millrace.redis.Progress;
import io.millrace.source.Baseline;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
        long requestedAtMillis) {

    public CopyPlan withRoutePart(RoutePart next) {
        return new CopyPlan(copyId, next, reason, previous, progress, inherited, touched, requestedAtMillis);
    }

    public boolean hasRows() {
        return reason.kind() != CopyReason.Kind.FROM_NOW;
    }

    /** Returns whether a position that the route reached under its previous copy is still valid. */
    public boolean followsSameLog() {
        return previous != null && routePart.routeDefinition().followsSameLog(previous.routeDefinition());
    }

    /** The position of a copy that the store does not know of may belong to a log that it does not know of either. */
    public boolean mayKeepPosition() {
        return followsSameLog() && previous != null && progress != null && progress.copyId() == previous.copyId();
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
        boolean owesSweep = previous != null && previous.sweepOwed() && !hasRows();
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
                progress == null ? null : CopyRecord.EarlierCopy.of(progress),
                null,
                routePart.isMirror() && hasRows() && sweepsOwnKeys(footprint) ? PatrolState.AFTER_SWEEP : null);
    }

    /** Returns whether a mirror's copy removes those of its own keys that no row has. */
    public boolean sweepsOwnKeys(Footprint footprint) {
        // If deletes are not delivered, the user wants to keep the keys of deleted rows, and they exist nowhere else.
        boolean hasOrphans = touched && routePart.deletes();
        Owed owed = progress == null ? null : progress.owed();
        boolean sweepPending = (owed != null && owed.sweeps())
                || (previous != null && hasOrphans && (!previous.isFinished() || previous.sweepOwed()));
        return sweepPending
                || switch (method()) {
                    case AUTOMATIC -> hasOrphans;
                    // A copy overwrites the row notes that say where a row's look-ups were, so only a sweep can find
                    // the old look-ups.
                    case OVERWRITE -> hasOrphans && !footprint.outputs().isEmpty();
                    case REPLACE -> true;
                };
    }

    /** Returns the cursor of the copy that this one interrupts, unless the user has asked for a fresh start since. */
    public Optional<String> interruptedCursor() {
        return previous == null
                        || previous.request() != routePart.desiredState().request()
                        || !followsSameLog()
                ? Optional.empty()
                : Optional.ofNullable(progress).map(Progress::owed).map(Owed::cursor);
    }

    /**
     * Returns whether the notes on embedded rows that Redis may have are of no use to this copy. Notes that stay let
     * changes find their documents while the copy writes the notes again.
     */
    public boolean dropsNotes(@Nullable NestedSchema next) {
        NestedSchema last = previous == null ? null : previous.nestedSchema();
        if (previous == null || last == null) {
            return previous == null && touched && next != null;
        }
        boolean sameNotes = next != null
                && next.embedded().equals(last.embedded())
                && next.sealsNotes() == last.sealsNotes()
                && previous.routeDefinition()
                        .mapping()
                        .embeds()
                        .equals(routePart.routeDefinition().mapping().embeds());
        // The previous copy has dropped the notes before it only if Redis has its first write.
        boolean wereDropped = mayKeepPosition() && !(progress instanceof Progress.Copying);
        return routePart.appends() || reason.kind() != CopyReason.Kind.OUTDATED || !sameNotes || !wereDropped;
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
