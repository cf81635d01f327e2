package io.millrace.engine.verify;

import io.millrace.engine.copy.CopyCursor;
import io.millrace.engine.copy.KeyFile;
import io.millrace.engine.copy.TableReader;
import io.millrace.engine.delivery.RouteHandle;
import io.millrace.engine.worker.PipelineContext;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.TableName;
import io.millrace.model.problem.Problem;
import io.millrace.source.KeyRange;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Goes once round a mirror's table in turns, and then searches Redis for extra keys. That search needs the places of all
 * rows, which no restart keeps. So a lap that begins in the middle of a pass compares the rest of the table, and then reads
 * the earlier rows again for their places alone.
 */
final class PatrolLap {
    private static final Duration TURN = Duration.ofSeconds(30);

    /** A turn with a finding ends early, so that the user hears of it. */
    private static final Duration TURN_WITH_FINDING = Duration.ofSeconds(2);

    private final PipelineContext context;

    /** The places of the rows that were read, and of all changes since the lap began. */
    private final KeyFile seen;

    private CopyCursor read;
    private @Nullable Position watchedThrough;
    private boolean knowsAllPlaces = true;

    enum Stage {
        ROWS_LEFT,
        EXTRAS_LEFT,
        ENDED
    }

    /**
     * What a turn has come to.
     *
     * @param isRight whether it left no difference, and judged all but the rows in flight
     * @param hasNoExtras whether it has shown that Redis has no key without a row
     */
    record Outcome(Stage stage, CopyCursor compared, boolean isRight, boolean hasNoExtras) {}

    /** @param compared how far the pass has compared rows */
    PatrolLap(CopyCursor compared, PipelineContext context) {
        this.context = context;
        seen = new KeyFile(context.scratch());
        read = compared.restarted();
    }

    /** Takes one turn. If that throws, the lap stays where it was. */
    Outcome advance(RouteHandle route, MirrorRows rows, CopyCursor compared, Verification turn) {
        rows.requireColumnsOfCopy();
        String order = rows.orderName();
        if (order.isEmpty()) {
            throw withoutIndex(rows.schema().name()).exception();
        }
        try (RouteComparison comparison = new RouteComparison(route, rows, turn, seen, context)) {
            if (!comparison.hasReachedCut()) {
                turn.cancel();
            }
            turn.requireNotCancelled();
            comparison.seeChanges(watchedThrough, knowsAllPlaces);
            RouteVerifier verifier = comparison.verifier();
            Reading reading = new Reading(comparison, turn, read.inOrder(order), compared.inOrder(order));
            KeyRange range = reading.lap.remaining().orElse(null);
            if (range == null) {
                verifier.findExtras();
                boolean hasNoExtras = turn.report().extra().count() == 0
                        && comparison.changed().isComplete();
                return new Outcome(Stage.ENDED, compared, verifier.isRight(), hasNoExtras);
            }
            rows.readAlone(range, comparison.pace(), reading);
            Position head = context.journal().head();
            comparison.changed().catchUp();
            watchedThrough = head;
            knowsAllPlaces = comparison.changed().isComplete();
            read = reading.lap;
            Stage stage = read.remaining().isPresent() ? Stage.ROWS_LEFT : Stage.EXTRAS_LEFT;
            return new Outcome(stage, reading.pass, verifier.isRight(), false);
        } finally {
            seen.compact();
        }
    }

    private static Problem withoutIndex(TableName table) {
        return new Problem(
                Problem.Code.NOT_SUPPORTED,
                table + " has no index by which to read it in chunks, and a slow read would hold a snapshot for long.",
                "Add a unique index on the entity's key, or schedule a verification.");
    }

    /** Moves both cursors on as the chunks of one turn are done. */
    private static final class Reading implements TableReader.Consumers {
        private final RouteComparison comparison;
        private final Verification turn;
        private final boolean compares;
        private final long begunNanos = System.nanoTime();
        private CopyCursor lap;
        private CopyCursor pass;

        Reading(RouteComparison comparison, Verification turn, CopyCursor lap, CopyCursor pass) {
            this.comparison = comparison;
            this.turn = turn;
            this.lap = lap;
            this.pass = pass;
            compares = pass.remaining().isPresent();
        }

        @Override
        public Consumer<List<Row>> forThread() {
            return compares ? comparison.comparer() : comparison.placeNoter();
        }

        @Override
        public void reached(@Nullable String bound, long rows) {
            lap = lap.after(bound, rows);
            pass = compares ? pass.after(bound, rows) : pass;
        }

        @Override
        public boolean shouldPause() {
            Duration length = turn.report().differences() > 0 ? TURN_WITH_FINDING : TURN;
            return turn.isCancelled() || System.nanoTime() - begunNanos > length.toNanos();
        }
    }
}
