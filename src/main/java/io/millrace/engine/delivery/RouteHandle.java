package io.millrace.engine.delivery;

import io.millrace.engine.route.Assignment;
import io.millrace.engine.route.CopyReason;
import io.millrace.engine.route.CopyRecord;
import io.millrace.engine.route.NextStep;
import io.millrace.model.change.Position;
import io.millrace.model.problem.Problem;
import io.millrace.redis.Checkpoint;
import io.millrace.redis.Commands;
import io.millrace.redis.Progress;
import io.millrace.redis.Target;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One route under one copy, as another thread may see it and write to it. */
public final class RouteHandle {
    private final DeliveryWorker worker;
    private final Assignment assignment;
    private final @Nullable CopyRecord record;
    private long lossesBefore;

    RouteHandle(DeliveryWorker worker, Assignment assignment, @Nullable CopyRecord record) {
        this.worker = worker;
        this.assignment = assignment;
        this.record = record;
        lossesBefore = worker.losses();
    }

    public Assignment assignment() {
        return assignment;
    }

    public Target target() {
        return worker.target();
    }

    public boolean carriesEvents() {
        return assignment.carriesEvents(record);
    }

    public boolean isCopied() {
        return record != null
                && NextStep.isComplete(record, progress(worker.verified()))
                && (assignment.appends() || assignment.recipe().equals(record.recipe()));
    }

    public boolean isFollowing() {
        return worker.isHealthy() && progress(worker.verified()) instanceof Progress.Following;
    }

    /** Up to where Redis is known to have its changes. */
    public Optional<Position> position() {
        Checkpoint checkpoint = worker.verified();
        Progress progress = progress(checkpoint);
        return checkpoint == null || progress == null ? Optional.empty() : progress.position(checkpoint.live());
    }

    /** The position after which Redis and a snapshot with that cut may rightly differ, for as long as it is undisturbed. */
    public Optional<Position> watchFrom(Position cut) {
        lossesBefore = worker.losses();
        return position().map(at -> Position.earlier(at, cut));
    }

    public boolean isUndisturbed() {
        return isCopied() && worker.losses() == lossesBefore;
    }

    /** Has the delivery worker encode and send commands before its next batch, and returns once Redis has them. */
    public void writeBetweenBatches(Consumer<Commands> encode) {
        worker.errands().run(assignment.id(), route -> {
            if (route.job() != null || !isUndisturbed()) {
                throw new Problem(
                                Problem.Code.SOURCE_BUSY,
                                assignment.entity().name() + " is being copied or swept, and was not repaired.",
                                "Verify it again once it is active.")
                        .exception();
            }
            Commands commands = new Commands(4096);
            encode.accept(commands);
            return commands;
        });
    }

    public void copyAgain(String explanation) {
        worker.errands().run(assignment.id(), route -> {
            if (record != null) {
                route.outdateOnceCaughtUp(record.copyId(), new CopyReason(CopyReason.Kind.HISTORY_LOST, explanation));
            }
            return new Commands(0);
        });
    }

    private @Nullable Progress progress(@Nullable Checkpoint checkpoint) {
        return checkpoint == null ? null : checkpoint.entities().get(assignment.id());
    }
}
