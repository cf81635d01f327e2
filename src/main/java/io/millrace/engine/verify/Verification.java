package io.millrace.engine.verify;

import io.millrace.engine.route.RoutePart;
import io.millrace.engine.worker.Pace;
import io.millrace.model.pipeline.Command;
import io.millrace.model.problem.Problem;
import io.millrace.model.status.VerificationReport;
import io.millrace.redis.Inspector.Purpose;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** One run of verify, or one turn of the patrol: its options, and its counts so far. Any thread may ask for its report. */
public final class Verification {
    private final String id;
    private final Purpose purpose;
    private final Repairs repairs;
    private final String where;
    private final BooleanSupplier mustYield;
    private final long rowsPerSecond;
    private final List<String> notes = new ArrayList<>();

    private VerificationReport.State state = VerificationReport.State.RUNNING;
    private VerificationReport.Found missing = VerificationReport.Found.NONE;
    private VerificationReport.Found stale = VerificationReport.Found.NONE;
    private VerificationReport.Found extra = VerificationReport.Found.NONE;
    private VerificationReport.Unjudged unjudged = VerificationReport.Unjudged.NONE;
    private volatile boolean cancelled;
    private long checked;
    private long repaired;
    private long inFlight;
    private @Nullable Problem failure;

    /** @param rowsPerSecond 0 if each entity's setting applies */
    private Verification(
            String id, Purpose purpose, Repairs repairs, long rowsPerSecond, String where, BooleanSupplier mustYield) {
        this.id = id;
        this.purpose = purpose;
        this.repairs = repairs;
        this.rowsPerSecond = rowsPerSecond;
        this.where = where;
        this.mustYield = mustYield;
    }

    /** @param mustStopWriting cancels a repair once it is true */
    public static Verification of(String id, Command.Comparison command, BooleanSupplier mustStopWriting) {
        return new Verification(
                id,
                command instanceof Command.RedoRows ? Purpose.REDO : Purpose.VERIFY,
                command.repair() ? Repairs.ALL : Repairs.NONE,
                command.rowsPerSecond(),
                command.where(),
                command.repair() ? mustStopWriting : () -> false);
    }

    /** @param mustYield cancels the turn once it is true */
    static Verification ofPatrol(Repairs repairs, long rowsPerSecond, BooleanSupplier mustYield) {
        return new Verification("patrol", Purpose.PATROL, repairs, rowsPerSecond, "", mustYield);
    }

    public synchronized VerificationReport report() {
        return new VerificationReport(
                id, state, checked, missing, stale, extra, repaired, inFlight, unjudged, List.copyOf(notes), failure);
    }

    Purpose purpose() {
        return purpose;
    }

    Repairs repairs() {
        return repairs;
    }

    /** Returns the condition on the rows, which is empty for all of them. */
    String where() {
        return where;
    }

    Pace paceFor(RoutePart routePart) {
        return new Pace(rowsPerSecond > 0 ? rowsPerSecond : routePart.rowsPerSecond(false));
    }

    public void cancel() {
        cancelled = true;
    }

    boolean isCancelled() {
        if (mustYield.getAsBoolean()) {
            cancel();
        }
        return cancelled;
    }

    void requireNotCancelled() {
        if (isCancelled()) {
            throw new Problem(
                            Problem.Code.CONFLICT,
                            "The verification was cancelled"
                                    + (mustYield.getAsBoolean() ? ", because an entity was put on hold." : "."),
                            "Start another when you like.")
                    .exception();
        }
    }

    synchronized void checked(int rows, int changedMeanwhile) {
        checked += rows;
        inFlight += changedMeanwhile;
    }

    synchronized void differs(String key, boolean isMissing) {
        if (isMissing) {
            missing = missing.and(key);
        } else {
            stale = stale.and(key);
        }
    }

    synchronized void extra(String key) {
        extra = extra.and(key);
    }

    synchronized void repaired(long count) {
        repaired += count;
    }

    synchronized void note(String text) {
        notes.add(text);
    }

    synchronized void notJudged(VerificationReport.Unjudged more) {
        unjudged = unjudged.plus(more);
    }

    /** Counts an entity that is not compared on one of its targets, or not in full. */
    public synchronized void skipped(String why) {
        notJudged(new VerificationReport.Unjudged(0, 0, 0, 1));
        note(why);
    }

    /** Records a failure. The other entities are still compared, and the report keeps the first failure. */
    synchronized void failed(Problem problem) {
        failure = failure == null ? problem : failure;
    }

    synchronized void end() {
        state = failure == null ? VerificationReport.State.DONE : VerificationReport.State.FAILED;
    }
}
