package io.millrace.sync.route;

import io.millrace.pipeline.Intent.WriteMethod;
import io.millrace.source.Baseline;
import io.millrace.target.Footprint;
import io.millrace.target.Residue;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One copy that is due, and what it must do besides writing rows.
 *
 * @param previous the copy before it
 * @param touched whether Redis may hold something that this route wrote
 */
public record CopyOrder(
        long copyId,
        Assignment assignment,
        CopyReason reason,
        @Nullable CopyRecord previous,
        boolean touched,
        boolean maySweep) {

    public boolean hasRows() {
        return reason.kind() != CopyReason.Kind.FROM_NOW;
    }

    public boolean needsMarker() {
        return hasRows() && (touched || method() == WriteMethod.REPLACE);
    }

    /** What to store before the first write. */
    public CopyRecord record(Footprint footprint, @Nullable Baseline baseline) {
        boolean owesSweep =
                (!maySweep && !sweeps(footprint).isEmpty()) || (previous != null && previous.sweepOwed() && !hasRows());
        return new CopyRecord(
                copyId,
                assignment.intent().request(),
                reason.isAutomatic(),
                touched ? CopyRecord.Phase.WRITING : CopyRecord.Phase.UNTOUCHED,
                assignment.recipe(),
                footprint,
                earlier(footprint),
                baseline,
                owesSweep);
    }

    public Residue residue(Footprint footprint) {
        return Residue.of(earlier(footprint), footprint);
    }

    /** Where to look for orphans once the rows are written. */
    public List<Footprint> sweeps(Footprint footprint) {
        if (assignment.appends() || !hasRows()) {
            return List.of();
        }
        boolean unfinishedBusiness = previous != null && touched && (!previous.isFinished() || previous.sweepOwed());
        boolean sweepsOwnKeys = unfinishedBusiness
                || switch (method()) {
                    case AUTOMATIC -> touched;
                    case OVERWRITE -> false;
                    case REPLACE -> true;
                };
        List<Footprint> sweeps = new ArrayList<>(earlier(footprint));
        if (sweepsOwnKeys) {
            sweeps.add(footprint);
        }
        return sweeps;
    }

    private List<Footprint> earlier(Footprint footprint) {
        if (previous == null || !touched || assignment.appends()) {
            return List.of();
        }
        Set<Footprint> all = new LinkedHashSet<>(previous.earlier());
        all.add(previous.footprint());
        all.remove(footprint);
        return List.copyOf(all);
    }

    private WriteMethod method() {
        return reason.isAutomatic()
                ? WriteMethod.AUTOMATIC
                : assignment.intent().writeMethod();
    }
}
