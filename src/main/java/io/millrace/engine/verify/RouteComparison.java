package io.millrace.engine.verify;

import io.millrace.engine.copy.KeyFile;
import io.millrace.engine.delivery.RouteHandle;
import io.millrace.engine.route.RoutePart;
import io.millrace.engine.route.RowShaper;
import io.millrace.engine.worker.Pace;
import io.millrace.engine.worker.PipelineContext;
import io.millrace.journal.JournalReader;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.TableSchema;
import io.millrace.redis.Inspector;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Sets up a {@link RouteVerifier} at a cut, and owns its reader of the journal and its connections to Redis. */
final class RouteComparison implements AutoCloseable {
    private final RouteHandle route;
    private final Verification verification;
    private final PipelineContext context;
    private final KeyFile seen;
    private final TableSchema schema;
    private final Pace pace;
    private final boolean reachedCut;
    private final @Nullable JournalReader changes;
    private final Queue<Inspector> inspectors = new ConcurrentLinkedQueue<>();
    private final Inspector first;
    private final ChangedRows changed;
    private final RouteVerifier verifier;

    /** @param seen takes the places of the rows that are read */
    RouteComparison(
            RouteHandle route, ComparedRows rows, Verification verification, KeyFile seen, PipelineContext context) {
        this.route = route;
        this.verification = verification;
        this.context = context;
        this.seen = seen;
        schema = route.routePart().widen(rows.schema());
        pace = verification.paceFor(route.routePart());
        Position cut = rows.awaitCut();
        reachedCut = route.awaitPosition(cut, ComparedRows.DELIVERY_TIMEOUT);
        changes = route.watchFrom(cut).map(context.journal()::read).orElse(null);
        try {
            first = inspect();
            changed = watch(changes);
            rows.watchEmbeds(changed, cut, reachedCut);
        } catch (RuntimeException failure) {
            close();
            throw failure;
        }
        verifier = new RouteVerifier(
                verification, route, first, changed, seen, context.scratch(), reachedCut, pace, rows::awaitLog);
    }

    RouteVerifier verifier() {
        return verifier;
    }

    ChangedRows changed() {
        return changed;
    }

    Pace pace() {
        return pace;
    }

    boolean hasReachedCut() {
        return reachedCut;
    }

    /**
     * Has the places of all changes count as seen, so that a later comparison does not take them for extras. The changes
     * from before the cut have a reader of their own, because they explain no difference.
     *
     * @param since how far the comparison before this one has watched the journal; null if there was none
     * @param wasComplete what {@link ChangedRows#isComplete} said at its end
     */
    void seeChanges(@Nullable Position since, boolean wasComplete) {
        try (JournalReader missed = since == null ? null : context.journal().read(since)) {
            ChangedRows between = watch(missed);
            between.continueWatch(seen::add, wasComplete);
            between.catchUp();
            changed.continueWatch(seen::add, between.isComplete());
        }
    }

    /** Returns a consumer, for one thread, that compares the source's rows with Redis. */
    Consumer<List<Row>> comparer() {
        // A stream's inspector holds its fold, and one thread reads its table.
        Inspector own = route.routePart().appends() ? first : inspect();
        RowShaper shaper = shaper();
        return chunk -> verifier.compareRows(wanted(chunk, shaper), own);
    }

    /** Returns a consumer that only notes the places of the source's rows, so that they do not count as extra. */
    Consumer<List<Row>> placeNoter() {
        RowShaper shaper = shaper();
        return chunk -> verifier.expect(wanted(chunk, shaper));
    }

    @Override
    public void close() {
        inspectors.forEach(Inspector::close);
        if (changes != null) {
            changes.close();
        }
    }

    private ChangedRows watch(@Nullable JournalReader reader) {
        return new ChangedRows(reader, schema, shaper(), first.encoder(), context.scratch());
    }

    private Inspector inspect() {
        RoutePart routePart = route.routePart();
        Inspector inspector = route.target()
                .inspect(routePart.destination(), shaper().shape(), verification.purpose(), context.scratch());
        inspectors.add(inspector);
        return inspector;
    }

    private RowShaper shaper() {
        return new RowShaper(route.routePart(), schema, context.transforms());
    }

    private static List<Row> wanted(List<Row> sourceRows, RowShaper shaper) {
        return sourceRows.stream()
                .map(row -> shaper.row(row, RowShaper.BadRowHandler.IGNORE))
                .filter(Row::isPresent)
                .toList();
    }
}
