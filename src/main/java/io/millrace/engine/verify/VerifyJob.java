package io.millrace.engine.verify;

import io.millrace.engine.copy.KeyFile;
import io.millrace.engine.delivery.RouteHandle;
import io.millrace.engine.route.RoutePart;
import io.millrace.engine.route.RowShaper;
import io.millrace.engine.worker.Pace;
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
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadFactory;
import java.util.function.Supplier;

/**
 * Runs a verification, one route after the other.
 *
 * @param threads makes the further threads that read one table
 */
public record VerifyJob(
        PipelineContext context, Verification verification, List<RouteHandle> routes, ThreadFactory threads)
        implements Runnable {
    @Override
    public void run() {
        try (StreamRows streams = new StreamRows(context, routes)) {
            for (RouteHandle route : routes) {
                verification.requireNotCancelled();
                attempt(route, streams);
            }
        } catch (RuntimeException | OutOfMemoryError failure) {
            verification.failed(WorkerErrors.describe(failure));
        }
        verification.end();
        announce(verification.report());
    }

    private void attempt(RouteHandle route, StreamRows streams) {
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
            check(
                    route,
                    routePart.appends() ? streams.of(routePart) : new MirrorRows(route, threads, context),
                    subject);
        } catch (RuntimeException failure) {
            Problem problem = WorkerErrors.describe(failure);
            verification.skipped(subject + " was not compared in full: " + problem);
            if (problem.code() != Problem.Code.NOT_SUPPORTED) {
                verification.failed(problem);
            }
        }
    }

    private void check(RouteHandle route, ComparedRows rows, String subject) {
        long begun = System.currentTimeMillis();
        RoutePart routePart = route.routePart();
        TableSchema schema = routePart.widen(rows.schema());
        RowShaper shaper = new RowShaper(routePart, schema, context.transforms());
        Supplier<Inspector> inspect =
                () -> route.target().inspect(routePart.destination(), shaper.shape(), context.scratch());
        Position cut = rows.awaitCut();
        boolean reachedCut = route.awaitPosition(cut, ComparedRows.DELIVERY_TIMEOUT);
        JournalReader changes =
                route.watchFrom(cut).map(context.journal()::read).orElse(null);
        Queue<Inspector> others = new ConcurrentLinkedQueue<>();
        try (changes;
                Inspector inspector = inspect.get()) {

            ChangedRows changed = new ChangedRows(changes, schema, shaper, inspector.encoder(), context.scratch());
            rows.watchEmbeds(changed, cut, reachedCut);
            Pace pace = verification.paceFor(routePart);
            RouteVerifier check = new RouteVerifier(
                    verification,
                    route,
                    inspector,
                    changed,
                    new KeyFile(context.scratch()),
                    reachedCut,
                    pace,
                    rows::awaitLog);
            rows.read(pace, () -> {
                // A stream's inspector holds its fold, and one thread reads its table.
                Inspector own = routePart.appends() ? inspector : inspect.get();
                if (!routePart.appends()) {
                    others.add(own);
                }
                RowShaper ownShaper = new RowShaper(routePart, schema, context.transforms());
                return chunk -> check.compareRows(wanted(chunk, ownShaper), own);
            });
            check.findExtras();
            check.reportExceptions(subject);
            check.finish();
            if (check.isRight()) {
                route.markVerified(begun, context.syncState());
            }
        } finally {
            others.forEach(Inspector::close);
        }
    }

    private static List<Row> wanted(List<Row> sourceRows, RowShaper shaper) {
        return sourceRows.stream()
                .map(row -> shaper.row(row, RowShaper.BadRowHandler.IGNORE))
                .filter(Row::isPresent)
                .toList();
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
}
