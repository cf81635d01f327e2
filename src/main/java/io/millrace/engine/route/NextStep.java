package io.millrace.engine.route;

import static io.millrace.model.problem.Fix.action;
import static io.millrace.model.problem.Fix.set;

import io.millrace.engine.route.CopyReason.Kind;
import io.millrace.model.pipeline.DesiredState;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.problem.Action;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Problem;
import io.millrace.redis.Progress;
import org.jspecify.annotations.Nullable;

/**
 * What a route does next: hold, deliver changes, copy, or stop with a problem. The decision follows from stored facts
 * alone (the desired state, the copy record, and the progress in the checkpoint), so it is the same after a crash at
 * any moment.
 */
public sealed interface NextStep {
    record Hold() implements NextStep {}

    record Deliver() implements NextStep {}

    record Copy(CopyReason reason) implements NextStep {}

    /** The copy goes on from where the checkpoint says. A mirror delivers changes meanwhile. */
    record Resume() implements NextStep {}

    /** The route waits for the user, because it must not repair this problem by itself. */
    record Stop(Problem problem) implements NextStep {
        public Stop {
            problem = problem.needingOperator();
        }
    }

    /**
     * Decides the route's next step.
     *
     * @param progress the route's progress in the checkpoint
     * @param reasonToCopy what the workers found wrong with the recorded copy; they would find it again after a restart
     */
    static NextStep of(
            RoutePart wanted,
            @Nullable CopyRecord record,
            @Nullable Progress progress,
            @Nullable CopyReason reasonToCopy,
            boolean maySweep) {
        DesiredState desiredState = wanted.desiredState();
        if (!desiredState.isActive()) {
            return new Hold();
        }
        if (record == null && progress != null) {
            // Redis has progress but the store has no record, so the store was rebuilt from files. Following from now
            // would skip the changes since that progress.
            if (wanted.carriesEvents(null)) {
                return reasonToCopy == null ? begin(wanted) : stopAtGap(reasonToCopy.explanation());
            }
            return new Copy(CopyReason.REQUESTED);
        }
        if (record == null || record.request() != desiredState.request()) {
            return begin(wanted);
        }
        if (!record.isFinished()) {
            return reasonToCopy == null && canResume(wanted, record, progress)
                    ? new Resume()
                    : retryUnfinished(wanted, record);
        }
        if (desiredState.mode() == DesiredState.Mode.COPY_ONCE) {
            return new Hold();
        }
        if (!isComplete(record, progress)) {
            return repair(wanted, record, new CopyReason(Kind.TARGET_LOST, explainLoss(record, progress)));
        }
        if (reasonToCopy != null) {
            return repair(wanted, record, reasonToCopy);
        }
        RouteDefinition routeDefinition = wanted.routeDefinition();
        if (routeDefinition.outdates(record.routeDefinition(), wanted.appends())) {
            return repair(wanted, record, new CopyReason(Kind.OUTDATED, "Its mapping changed."));
        }
        if (record.sweepOwed() && maySweep) {
            return repair(
                    wanted, record, new CopyReason(Kind.OUTDATED, "The account may now run the sweep that was owed."));
        }
        if (routeDefinition.snapshotOnly()) {
            return new Hold();
        }
        return progress instanceof Progress.Copied ? begin(wanted) : new Deliver();
    }

    /** Returns whether Redis has the whole of the recorded copy. */
    static boolean isComplete(CopyRecord record, @Nullable Progress progress) {
        return progress != null && progress.copyId() == record.copyId() && !progress.lacksCopy();
    }

    private static boolean canResume(RoutePart wanted, CopyRecord unfinished, @Nullable Progress progress) {
        return progress != null
                && progress.copyId() == unfinished.copyId()
                && (progress instanceof Progress.Copying copying ? copying.bookmark() != null : progress.owed() != null)
                && wanted.routeDefinition().equals(unfinished.routeDefinition())
                && (unfinished.automatic() || wanted.desiredState().withCopy());
    }

    /**
     * Words the loss. Copy ids are random, so if they differ nothing says whether the store or Redis has the later
     * copy.
     */
    private static String explainLoss(CopyRecord record, @Nullable Progress progress) {
        return progress == null || progress.copyId() == record.copyId()
                ? "Redis has lost what was delivered to it."
                : "Redis holds another copy than Millrace's store knows of: the store was restored from a backup, or Redis"
                        + " went back to before the last copy.";
    }

    private static NextStep stopAtGap(String explanation) {
        return new Stop(new Problem(
                Problem.Code.HISTORY_LOST,
                explanation
                        + " Events may be missing, and a copy would send old rows as new events, so the entity waits.",
                Fix.of(
                        "To go on from now, {}. To send the rows that the table has, {}.",
                        action(Action.REDO_WITHOUT_COPY),
                        action(Action.REDO))));
    }

    private static NextStep begin(RoutePart wanted) {
        return begin(wanted, wanted.desiredState().withCopy());
    }

    private static NextStep begin(RoutePart wanted, boolean withCopy) {
        if (withCopy) {
            return new Copy(CopyReason.REQUESTED);
        }
        return wanted.entity().snapshotOnly() ? new Hold() : new Copy(CopyReason.FROM_NOW);
    }

    private static NextStep retryUnfinished(RoutePart wanted, CopyRecord unfinished) {
        String explanation = CopyReason.UNFINISHED.explanation();
        if (unfinished.phase() == CopyRecord.Phase.WRITING
                && wanted.desiredState().withCopy()
                && lacksMarkers(wanted)) {
            return repair(wanted, unfinished, new CopyReason(Kind.HISTORY_LOST, explanation));
        }
        return unfinished.automatic() ? repair(wanted, unfinished, CopyReason.UNFINISHED) : begin(wanted);
    }

    private static boolean lacksMarkers(RoutePart wanted) {
        return wanted.destination().isStream()
                && !wanted.destination().settings().get(Setting.EMIT_TRUNCATE_MARKERS);
    }

    private static NextStep repair(RoutePart wanted, CopyRecord record, CopyReason reason) {
        if (wanted.carriesEvents(record) && reason.kind() != Kind.OUTDATED) {
            return stopAtGap(reason.explanation());
        }
        if (wanted.carriesEvents(record) && !wanted.hasRows(record)) {
            // The entity now reads another table. The stream was started without a copy, so it again follows from now.
            return begin(wanted, false);
        }
        Settings settings = wanted.destination().settings();
        if (reason.kind() == Kind.TARGET_LOST && settings.get(Setting.ON_TARGET_LOSS) == Setting.OnTargetLoss.STOP) {
            return new Stop(new Problem(
                    Problem.Code.TARGET_LOST_DATA,
                    reason.explanation() + " The entity is set to stop at such a loss, so it waits.",
                    Fix.of("{} to copy the table again, or {}.", action(Action.REDO), set("onTargetLoss", "REBUILD"))));
        }
        if (reason.kind() != Kind.OUTDATED && lacksMarkers(wanted)) {
            return new Stop(new Problem(
                    Problem.Code.HISTORY_LOST,
                    reason.explanation() + " Without truncate markers, the stream cannot tell its readers so.",
                    Fix.of(
                            "{}, or {} once the readers can take a new copy.",
                            set("emitTruncateMarkers", true),
                            action(Action.REDO))));
        }
        return new Copy(reason);
    }
}
