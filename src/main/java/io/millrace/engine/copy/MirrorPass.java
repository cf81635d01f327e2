package io.millrace.engine.copy;

import io.millrace.engine.route.CopyPlan;
import io.millrace.engine.route.CopyRecord;
import io.millrace.engine.route.RoutePart;
import io.millrace.model.change.Position;
import io.millrace.model.change.TableSchema;
import io.millrace.model.problem.OngoingProblem;
import io.millrace.model.problem.Problem;
import io.millrace.redis.NoteCipher;
import io.millrace.redis.Owed;
import io.millrace.redis.Progress;
import io.millrace.redis.SparedKeys;
import io.millrace.redis.StaleFields;
import io.millrace.redis.TargetSession;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * One run of a mirror's copy, or of the sweep after its truncate, as the delivery thread sees it. A {@link PassRun} does
 * the work on other threads while the route's changes go on.
 *
 * <p>A chunk's row is written only if no change to it has been delivered since the pass opened its {@link LiveWrites},
 * and only once the route has every change that the chunk can have seen. The row is then exactly the row at the route's
 * position, so the pass neither overwrites a newer value nor runs ahead of the log. Every other row has been written
 * whole by its change.
 *
 * <p>The checkpoint says what is {@link Owed}. A run that ends early, for whatever reason, is therefore simply followed
 * by another.
 */
public final class MirrorPass {
    private final Request request;
    private final Observer observer;
    private final PassQueue queue;
    private volatile @Nullable Description description;
    private volatile @Nullable LiveWrites liveWrites;
    private volatile @Nullable Problem problem;
    private volatile @Nullable OngoingProblem delay;
    private volatile @Nullable Ending ending;
    private volatile boolean fillsNotes;
    private final AtomicBoolean hasNews = new AtomicBoolean();
    private boolean begun;

    /** Names the run that this one's scan of Redis works for. Runs that have taken over from one another share it. */
    private volatile AtomicReference<MirrorPass> latestRun = new AtomicReference<>(this);

    /**
     * @param plan the new copy; null to do what the progress says is owed
     * @param progress the route's progress now
     * @param position the position that the route has reached; it matters only to a pass that resumes
     * @param keepsPosition whether a new copy lets the route go on from its position, and not from the journal's head
     * @param session used only to create encoders, because only the delivery worker may send
     */
    public record Request(
            RoutePart routePart,
            long copyId,
            @Nullable CopyPlan plan,
            @Nullable Progress progress,
            Position position,
            boolean keepsPosition,
            TargetSession session,
            SweepQueue sweeps) {
        @Nullable
        Owed resumes() {
            return plan != null || progress == null ? null : progress.owed();
        }
    }

    /** Is told what a pass does, on the pass's threads. */
    public interface Observer {
        /** Stores a new copy's record, before its first write. */
        void begins(CopyRecord record);

        /** Is called before commands on the entity's keys are sent. */
        void writes();

        /** Says how many rows are done, when the pass starts or goes back to its cursor. */
        void standsAt(long rows, long estimatedRows);

        void copied(long rows, long bytes);

        void spared(SparedKeys keys);

        /** Says that the pass has a write to send, or has another state. */
        void updated();
    }

    /** Why a run has ended before its work was done. */
    public sealed interface Ending {
        /** The table has to be described again. */
        record Altered() implements Ending {}

        /** The table no longer has the form that the copy began with. */
        record Outdated() implements Ending {}

        record NotStarted(Problem problem) implements Ending {}
    }

    /**
     * @param schema the columns that the copy reads
     * @param coversUpTo the copy writes every row after the changes up to here; {@link Position#START} if it does not
     */
    record Description(TableSchema schema, StaleFields staleFields, Position coversUpTo) {}

    public MirrorPass(Request request, Observer observer) {
        this.request = request;
        this.observer = observer;
        queue = new PassQueue(observer::updated);
    }

    public RoutePart routePart() {
        return request.routePart();
    }

    public long copyId() {
        return request.copyId();
    }

    /** Returns what is owed once the route has met a truncate at that position. */
    public static Owed afterTruncate(@Nullable Owed before, Position truncate, NoteCipher cipher) {
        // The table is small now, so a copy that was under way loses little by starting again.
        return before == null ? Owed.sweepAfter(truncate) : before.truncatedAt(truncate, CopyCursor.FIRST.text(cipher));
    }

    /** Returns the position of the truncate that the route stood at, if this run only sweeps after it. */
    public Optional<Position> truncate() {
        return Optional.ofNullable(request.resumes()).map(Owed::truncate).filter(request.position()::equals);
    }

    /** Returns false if this run only sweeps after a truncate. */
    public boolean copies() {
        Owed resumed = request.resumes();
        return resumed == null || (resumed.includesCopy() && truncate().isEmpty());
    }

    public PassQueue queue() {
        return queue;
    }

    /** Returns the next write if a route at that position may send it, or else null. */
    public PassQueue.@Nullable Write nextWrite(Position reached) {
        LiveWrites live = liveWrites;
        PassQueue.Write write = live != null && live.latest().isAfter(reached) ? null : queue.next(reached);
        begun |= write != null && write.kind() == PassQueue.Kind.FIRST;
        return write;
    }

    /** Returns whether the route's changes may be delivered. */
    public boolean hasBegun() {
        return begun;
    }

    /** Returns where the route's changes are to be noted, or null while the pass does not need that yet. */
    public @Nullable LiveWrites liveWrites() {
        return liveWrites;
    }

    /** Returns what a change must remove from its key, since the copy may leave that row out. */
    public StaleFields staleFields() {
        Description known = description;
        return known == null ? StaleFields.NONE : known.staleFields();
    }

    /**
     * Returns the copy's columns if the change at that position is older than the copy, which will yet write every row.
     * Such a change need not fit the copy.
     */
    public Optional<TableSchema> schemaCovering(Position change) {
        return Optional.ofNullable(description)
                .filter(known -> liveWrites == null && !change.isAfter(known.coversUpTo()))
                .map(Description::schema);
    }

    /** Returns whether the notes on embedded rows are still being written, and all documents will be afterwards. */
    public boolean fillsNotes() {
        return fillsNotes;
    }

    /** Returns false if Redis owes other work than this run's, because the write that began or ended it was lost. */
    public boolean serves(@Nullable Owed owed) {
        return owed != null && truncate().map(at -> at.equals(owed.truncate())).orElse(true);
    }

    /** Returns whether the pass was planned for an account that may do the same as this one. */
    public boolean suits(TargetSession.Account account) {
        return request.session().account().maySweep() == account.maySweep();
    }

    /** Returns the failure that the pass is trying to get past, if any. */
    public @Nullable Problem problem() {
        return problem;
    }

    /** Returns what the pass has been waiting for, if that takes long. */
    public @Nullable OngoingProblem delay() {
        return delay;
    }

    public @Nullable Ending ending() {
        return ending;
    }

    /** Returns whether the problem or the ending has changed since the last call. */
    public boolean takeNews() {
        return hasNews.getAndSet(false);
    }

    /** Prepares to go on with a new session, on a Redis that has every write that it has acknowledged. */
    public void reconnect() {
        Optional.ofNullable(liveWrites).ifPresent(LiveWrites::doubtHolders);
        queue.rewind();
    }

    public void cancel() {
        queue.cancel();
    }

    /**
     * Ends a run that a truncate has interrupted. If both runs only sweep, a scan that is under way goes on for the next
     * one. A table that is truncated more often than a scan takes would otherwise never be swept.
     */
    public void giveWayTo(@Nullable MirrorPass next) {
        if (next != null
                && truncate().isPresent()
                && next.truncate().isPresent()
                && next.routePart().equals(routePart())) {
            next.latestRun = latestRun;
            latestRun.set(next);
        }
        cancel();
    }

    MirrorPass latestRun() {
        return Objects.requireNonNull(latestRun.get());
    }

    Request request() {
        return request;
    }

    Observer observer() {
        return observer;
    }

    void describe(Description known) {
        description = known;
    }

    void noteChangesIn(LiveWrites next) {
        liveWrites = next;
    }

    void setFillsNotes(boolean now) {
        fillsNotes = now;
    }

    void setProblem(@Nullable Problem now) {
        if (!Objects.equals(problem, now)) {
            problem = now;
            announce();
        }
    }

    void setDelay(@Nullable Problem reason) {
        OngoingProblem known = delay;
        long since = known == null ? System.currentTimeMillis() : known.sinceMillis();
        delay = reason == null ? null : new OngoingProblem(reason, since);
    }

    void end(Ending why) {
        ending = why;
        announce();
    }

    private void announce() {
        hasNews.set(true);
        observer.updated();
    }
}
