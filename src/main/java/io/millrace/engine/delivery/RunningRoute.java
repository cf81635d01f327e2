package io.millrace.engine.delivery;

import io.millrace.engine.capture.TableWatch;
import io.millrace.engine.copy.CopyBatchQueue;
import io.millrace.engine.coverage.Coverage;
import io.millrace.engine.route.CopyReason;
import io.millrace.engine.route.CopyRecord;
import io.millrace.engine.route.RoutePart;
import io.millrace.engine.worker.Backoff;
import io.millrace.engine.worker.PipelineContext;
import io.millrace.engine.worker.ProblemState;
import io.millrace.model.change.Position;
import io.millrace.model.pipeline.Mapping;
import io.millrace.model.problem.OngoingProblem;
import io.millrace.model.problem.Problem;
import io.millrace.model.status.Notifier;
import io.millrace.model.status.RouteStatus;
import io.millrace.redis.Progress;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One route while the service runs. The delivery thread changes it; the status reads its volatile fields. */
final class RunningRoute {
    private final ProblemState errorState;
    /** An error that lasts while the route does what it can. */
    private final ProblemState lastingError;

    private final long firstRequest;
    private final DeliveryCounters counters = new DeliveryCounters();
    private final KeyConflictReview keyConflictReview = new KeyConflictReview(counters);
    private final Backoff retries = new Backoff(0, Duration.ofMillis(250), Duration.ofSeconds(15));
    private final FailedCopies failedCopies = new FailedCopies();
    private final Backoff rebuilds = new Backoff(3, Duration.ofSeconds(5), Duration.ofMinutes(5));
    private volatile RoutePart routePart;
    private volatile @Nullable Shown shown;
    private volatile @Nullable Progress progress;
    private volatile @Nullable Job job;
    private @Nullable RouteWriter writer;
    private @Nullable OutdatedCopy outdated;
    private @Nullable EarlierMapping earlier;
    private @Nullable CatchUp catchUpToCut;
    private @Nullable Problem tableProblem;
    private TableWatch.@Nullable Result approved;
    private @Nullable Truncate truncate;
    private boolean awaitsCut;
    private boolean newlyCopied;
    private int timesMissedChanges;
    private int overhead = 128;

    RunningRoute(RoutePart routePart, PipelineContext context) {
        this.routePart = routePart;
        firstRequest = routePart.desiredState().request();
        String label = "Entity " + routePart.entity().name();
        errorState = context.problemState(
                Notifier.Level.ERROR,
                routePart.route().targetId(),
                routePart.entity().id(),
                label);
        lastingError = context.problemState(
                Notifier.Level.ERROR,
                routePart.route().targetId(),
                routePart.entity().id(),
                label);
    }

    String id() {
        return routePart.id();
    }

    RoutePart routePart() {
        return routePart;
    }

    /** Whatever the user changes is worth a try at once. */
    void assign(RoutePart next) {
        if (progress != null
                && next.destination().isStream()
                && !next.destination()
                        .streamKey()
                        .equals(routePart.destination().streamKey())) {
            errorState.sendNotification(
                    Notifier.Level.WARNING,
                    "Its new stream gets the changes from now on; a redo gives it the table too.");
        }
        if (next.appends()
                && progress instanceof Progress.Following
                && !next.routeDefinition().equals(routePart.routeDefinition())) {
            earlier = new EarlierMapping(
                    earlier == null ? routePart.route().mapping() : earlier.mapping(), new CatchUp());
        }
        routePart = next;
        writer = null;
        tableProblem = null;
        approved = null;
        timesMissedChanges = 0;
        retries.succeeded();
        rebuilds.succeeded();
        failedCopies.reset();
        errorState.dismiss();
        lastingError.dismiss();
    }

    ProblemState errorState() {
        return errorState;
    }

    DeliveryCounters counters() {
        return counters;
    }

    Backoff retries() {
        return retries;
    }

    Backoff rebuilds() {
        return rebuilds;
    }

    FailedCopies failedCopies() {
        return failedCopies;
    }

    /** Also ends its job. */
    void fail(Problem problem) {
        Job failed = job;
        if (failed != null && failed.copies()) {
            failedCopies.add(
                    counters.copyProgress().rowsCopied(), failed.batchQueue().runningTime());
        }
        endJob();
        retries.failed();
        errorState.raise(problem);
    }

    void succeeded() {
        retries.succeeded();
        errorState.clear();
    }

    @Nullable
    OngoingProblem problem() {
        OngoingProblem lasting = lastingError.current();
        return lasting == null ? errorState.current() : lasting;
    }

    long timesFailed() {
        return errorState.timesRaised() + lastingError.timesRaised();
    }

    /** Of a route that has progress. */
    long copyId() {
        return Objects.requireNonNull(progress).copyId();
    }

    @Nullable
    Shown shown() {
        return shown;
    }

    /** Rows that share a look-up are an error that shows from the next plan on, while nothing worse does. */
    KeyConflictReview keyConflictReview() {
        return keyConflictReview;
    }

    void show(RouteStatus.State state, @Nullable Problem problem) {
        boolean showsConflict = state == RouteStatus.State.ACTIVE
                || (state == RouteStatus.State.SNAPSHOT && keyConflictReview.isUnderWay());
        lastingError.set(problem == null && showsConflict ? keyConflictReview.conflict() : problem);
        shown = new Shown(routePart, state);
    }

    @Nullable
    Progress progress() {
        return progress;
    }

    /** Whether Redis has the route up to some place in the log. */
    boolean hasPosition() {
        return progress instanceof Progress.Parked || progress instanceof Progress.Following;
    }

    void setProgress(@Nullable Progress now) {
        progress = now;
    }

    @Nullable
    Job job() {
        return job;
    }

    void begin(Job begun) {
        job = begun;
    }

    void endJob() {
        Job ended = job;
        if (ended != null) {
            ended.batchQueue().cancel();
            job = null;
            catchUpToCut = null;
            awaitsCut = false;
        }
    }

    @Nullable
    RouteWriter writer() {
        return writer;
    }

    void setWriter(@Nullable RouteWriter next) {
        writer = next;
    }

    /** Marks that copy as outdated, so that the planner starts a new one. Lost history outranks a change of form. */
    void outdate(long copyId, CopyReason reason) {
        OutdatedCopy known = outdatedCopy(copyId);
        if (known == null || known.catchUp() != null || known.reason().kind() == CopyReason.Kind.OUTDATED) {
            outdated = new OutdatedCopy(copyId, reason, null);
        }
    }

    /** As {@link #outdate}, but a route that appends first gets the changes that the log does have. */
    void outdateOnceCaughtUp(long copyId, CopyReason reason) {
        if (!routePart.appends()) {
            outdate(copyId, reason);
        } else if (outdatedCopy(copyId) == null) {
            outdated = new OutdatedCopy(copyId, reason, new CatchUp());
        }
    }

    private @Nullable OutdatedCopy outdatedCopy(long copyId) {
        return outdated != null && outdated.copyId() == copyId ? outdated : null;
    }

    @Nullable
    CopyReason reasonToCopyAgain(@Nullable CopyRecord record, Position at, Coverage.CaughtUpMark mark) {
        if (record == null) {
            // Without a record, only a change of the request shows that the user has sent a command since.
            return routePart.desiredState().request() == firstRequest ? CopyReason.STORE_REBUILT : null;
        }
        OutdatedCopy found = outdatedCopy(record.copyId());
        if (found == null) {
            return null;
        }
        return found.catchUp() == null || found.catchUp().isDone(at, mark) ? found.reason() : null;
    }

    /**
     * The journal holds only the columns that were in use, so changes that were on their way when the mapping was saved may
     * not fit it. A route that appends writes those as if it had been saved a moment later.
     */
    @Nullable
    Mapping earlierMapping() {
        return earlier == null ? null : earlier.mapping();
    }

    void forgetEarlierMapping(Position at, Coverage.CaughtUpMark mark) {
        if (earlier != null
                && (!routePart.desiredState().isActive() || earlier.catchUp().isDone(at, mark))) {
            earlier = null;
        }
    }

    /** Holds the job's batches back until the route has the changes before the copy's cut. */
    void catchUpBeforeCopy() {
        awaitsCut = true;
    }

    boolean catchesUpBeforeCopy() {
        return awaitsCut;
    }

    /** The last change that the route may get before its copy; null if there is no such limit. */
    @Nullable
    Position limit() {
        Job running = awaitsCut ? job : null;
        return running == null ? null : running.batchQueue().cut();
    }

    /** Lets the copy go ahead if the route has reached its cut, or has met changes that are gone. */
    boolean endCatchUp(Position cut, Position at, Coverage.CaughtUpMark mark) {
        if (catchUpToCut == null) {
            // On an idle source the log may never show a position as late as the cut.
            catchUpToCut = new CatchUp();
        }
        OutdatedCopy found = hasPosition() ? outdatedCopy(copyId()) : null;
        boolean isBlocked = !hasPosition() || (found != null && found.catchUp() == null);
        awaitsCut = !isBlocked && cut.isAfter(at) && !catchUpToCut.isDone(at, mark);
        return !awaitsCut;
    }

    /** What the last look at the catalogue found in the way. */
    @Nullable
    Problem tableProblem() {
        return tableProblem;
    }

    void setTableProblem(@Nullable Problem problem) {
        tableProblem = problem;
        approved = null;
    }

    /** Notes that this look at the catalogue has been acted on, and found nothing in the way. */
    void approve(TableWatch.Result result) {
        approved = result;
    }

    boolean hasApproved(TableWatch.Result result) {
        return result.equals(approved);
    }

    /** By how many bytes the commands of its last change exceeded the rows. The next is likely to be the same. */
    int overhead() {
        return overhead;
    }

    void setOverhead(int bytes) {
        overhead = bytes;
    }

    void stopBefore(Truncate stoppedAt) {
        truncate = stoppedAt;
    }

    /** The truncate that the route has stopped before, once. */
    @Nullable
    Truncate takeTruncate() {
        Truncate stoppedAt = truncate;
        truncate = null;
        return stoppedAt;
    }

    void copied() {
        newlyCopied = true;
        keyConflictReview.copied();
        failedCopies.reset();
        succeeded();
    }

    /** It has all that the source had a moment ago. */
    void caughtUp() {
        newlyCopied = false;
        succeeded();
    }

    /** The journal dropped changes before the route had read them. */
    void missedChanges() {
        timesMissedChanges = newlyCopied ? timesMissedChanges + 1 : 0;
    }

    /** Whether two copies in a row took longer than the journal keeps changes. */
    boolean cannotCatchUp() {
        return timesMissedChanges >= 2;
    }

    /** What the route is doing about that assignment. */
    record Shown(RoutePart routePart, RouteStatus.State state) {}

    /** @param copies whether it is a copy, rather than the sweep of a truncate */
    record Job(RoutePart routePart, CopyBatchQueue batchQueue, boolean copies) {}

    record Truncate(Position position, RouteWriter writer) {}

    /** @param catchUp what the route delivers before it acts on this; null if it cannot go on */
    private record OutdatedCopy(
            long copyId, CopyReason reason, @Nullable CatchUp catchUp) {}

    private record EarlierMapping(Mapping mapping, CatchUp catchUp) {}
}
