package io.millrace.engine.verify;

import io.millrace.engine.capture.ColumnTracker;
import io.millrace.engine.copy.KeyFile;
import io.millrace.engine.delivery.RouteHandle;
import io.millrace.engine.nested.NestedCopy;
import io.millrace.engine.nested.NestedRoute;
import io.millrace.engine.route.RoutePart;
import io.millrace.engine.route.RowShaper;
import io.millrace.engine.worker.PipelineContext;
import io.millrace.engine.worker.WorkerErrors;
import io.millrace.journal.JournalReader;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.TableSchema;
import io.millrace.model.problem.Problem;
import io.millrace.model.status.Notifier;
import io.millrace.model.status.VerificationReport;
import io.millrace.redis.Inspector;
import io.millrace.source.Snapshot;
import io.millrace.transform.ColumnMapper;
import io.millrace.util.Polling;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs a verification: it opens one snapshot, and compares one route after the other with it. */
public record VerifyJob(PipelineContext context, Verification verification, List<RouteHandle> routes)
        implements Runnable {

    private static final Duration JOURNAL_TIMEOUT = Duration.ofMinutes(5);
    /**
     * How long to wait for a healthy target to reach the cut. Rows that change before it has done so cannot be judged.
     */
    private static final Duration DELIVERY_TIMEOUT = Duration.ofSeconds(30);

    @Override
    public void run() {
        boolean withCut = routes.stream().anyMatch(route -> route.position().isPresent());
        try (Snapshot snapshot = context.source().openSnapshot(withCut, delay -> {})) {

            for (RouteHandle route : routes) {
                verification.requireNotCancelled();
                attempt(route, snapshot);
            }
        } catch (RuntimeException | OutOfMemoryError failure) {
            verification.failed(WorkerErrors.describe(failure));
        }
        verification.end();
        announce(verification.report());
    }

    private void awaitJournal(Position cut) {
        if (!cut.equals(Position.START)
                && !Polling.await(
                        JOURNAL_TIMEOUT, () -> reaches(context.journal().head(), cut))) {
            throw new Problem(
                            Problem.Code.SOURCE_BUSY,
                            "Millrace is too far behind the source's log to tell differences from changes in flight.",
                            "Verify again once the pipeline has caught up.")
                    .exception();
        }
    }

    private void attempt(RouteHandle route, Snapshot snapshot) {
        RoutePart routePart = route.routePart();
        String subject = routePart.entity().name() + " on "
                + routePart.destination().kind().tag();
        if (route.carriesEvents() && !route.isFollowing()) {
            verification.skipped(subject + " is a stream of events that is not running, so it may lack some.");
            return;
        }
        if (route.carriesEvents()) {
            verification.note(subject + " is a stream of events, which is not meant to equal its table.");
            return;
        }
        if (!route.isCopied()) {
            verification.skipped(subject + " was not compared: it has no finished copy under its present mapping.");
            return;
        }
        try {
            check(route, snapshot, subject);
        } catch (RuntimeException failure) {
            Problem problem = WorkerErrors.describe(failure);
            verification.skipped(subject + " was not compared in full: " + problem);
            if (problem.code() != Problem.Code.NOT_SUPPORTED) {
                verification.failed(problem);
            }
        }
    }

    private void check(RouteHandle route, Snapshot snapshot, String subject) {
        RoutePart routePart = route.routePart();
        TableSchema schema;
        Position cut;
        // The table is opened again later, because folding a stream takes longer than an open copy may stay idle.
        try (Snapshot.TableCopy copy = snapshot.open(routePart.entity().table())) {
            cut = copy.cut();
            TableSchema all = ColumnTracker.schemaFor(List.of(routePart), copy);
            schema = ColumnMapper.narrow(all, List.of(routePart.route().mapping()));
        }
        RowShaper shaper = new RowShaper(routePart, routePart.widen(schema), context.transforms());
        NestedCopy nested = routePart.embeds() ? new NestedCopy(routePart, schema, snapshot, context) : null;
        awaitJournal(cut);
        Polling.await(
                DELIVERY_TIMEOUT,
                () -> !route.isFollowing() || reaches(route.position().orElse(cut), cut));
        boolean reachedCut = reaches(route.position().orElse(cut), cut);
        JournalReader changes =
                route.watchFrom(cut).map(context.journal()::read).orElse(null);
        try (changes;
                Inspector inspector =
                        route.target().inspect(routePart.destination(), shaper.shape(), context.scratch())) {
            ChangedRows changed =
                    new ChangedRows(changes, routePart.widen(schema), shaper, inspector.encoder(), context.scratch());
            if (nested != null) {
                changed.watchEmbeds(
                        NestedRoute.of(routePart, nested.nestedSchema(), context.source(), context.transforms()), cut);
            }
            RouteVerifier check = new RouteVerifier(
                    verification, route, inspector, changed, new KeyFile(context.scratch()), reachedCut);
            try (nested;
                    Snapshot.TableCopy copy = snapshot.open(routePart.entity().table())) {
                awaitJournal(copy.cut());
                copy.start(schema);
                Supplier<@Nullable Row> rows = nested == null ? copy::next : nested.documentsOf(copy::next);
                check.compareRows(() -> nextWanted(rows, shaper));
            }
            check.findExtras();
            check.reportExceptions(subject);
            check.finish();
        }
    }

    private static @Nullable Row nextWanted(Supplier<@Nullable Row> rows, RowShaper shaper) {
        for (Row row = rows.get(); row != null; row = rows.get()) {
            Row shaped = shaper.row(row, RowShaper.BadRowHandler.IGNORE);
            if (shaped.isPresent()) {
                return shaped;
            }
        }
        return null;
    }

    private void announce(VerificationReport report) {
        String outcome = "Verification " + report.id() + " has ended. " + report.summary();
        // Rows in flight are no cause for a warning: every busy table has some, and their changes are about to replace
        // them.
        boolean clean = report.failure() == null
                && report.differences() == 0
                && report.unjudged().equals(VerificationReport.Unjudged.NONE);
        context.notifier()
                .send(
                        clean ? Notifier.Level.INFO : Notifier.Level.WARNING,
                        Notifier.Subject.ofPipeline(context.pipelineId()),
                        report.failure() == null ? outcome : outcome + " It failed: " + report.failure());
    }

    private static boolean reaches(@Nullable Position position, Position cut) {
        return position != null && !cut.isAfter(position);
    }
}
