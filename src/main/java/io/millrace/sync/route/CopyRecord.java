package io.millrace.sync.route;

import io.millrace.source.Baseline;
import io.millrace.target.Footprint;
import org.jspecify.annotations.Nullable;

/**
 * The latest copy that a route began, stored before its first write. Following from now counts as a copy of no rows.
 *
 * @param request the user's request that it serves
 * @param automatic Millrace began it to put something right
 *
 * @param baseline null if the copy has no place in a log
 * @param nesting null for an entity without embeds
 * @param sweepOwed orphans may be left that the account was not allowed to look for
 */
public record CopyRecord(
        long copyId,
        long request,
        boolean automatic,
        Phase phase,
        Recipe recipe,
        Footprint footprint,
        EarlierMappings earlier,
        @Nullable Baseline baseline,
        @Nullable Nesting nesting,
        boolean sweepOwed) {

    public enum Phase {
        /** As far as is known, Redis has never had anything of this route. */
        UNTOUCHED,
        WRITING,
        FINISHED
    }

    public boolean isFinished() {
        return phase == Phase.FINISHED;
    }

    public CopyRecord writing() {
        return phase == Phase.UNTOUCHED
                ? new CopyRecord(
                        copyId,
                        request,
                        automatic,
                        Phase.WRITING,
                        recipe,
                        footprint,
                        earlier,
                        baseline,
                        nesting,
                        sweepOwed)
                : this;
    }

    public CopyRecord finished() {
        EarlierMappings left = sweepOwed ? earlier : earlier.swept();
        return new CopyRecord(
                copyId, request, automatic, Phase.FINISHED, recipe, footprint, left, baseline, nesting, sweepOwed);
    }

    public CopyRecord owingSweep() {
        return new CopyRecord(copyId, request, automatic, phase, recipe, footprint, earlier, baseline, nesting, true);
    }

    /** The log has stopped carrying its table, so its position holds under no mapping, not even its own. */
    public CopyRecord cutOff() {
        return new CopyRecord(
                copyId, request, automatic, phase, recipe.ofNoTable(), footprint, earlier, null, nesting, sweepOwed);
    }

    /** After a change to the table or the mapping that needs no copy. */
    public CopyRecord adapted(
            Recipe newRecipe, Footprint newFootprint, Baseline newBaseline, @Nullable Nesting newNesting) {
        return new CopyRecord(
                copyId,
                request,
                automatic,
                phase,
                newRecipe,
                newFootprint,
                earlier,
                newBaseline,
                newNesting,
                sweepOwed);
    }
}
