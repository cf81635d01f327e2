package io.millrace.engine.capture;

import io.millrace.engine.coverage.CapturePlan;
import io.millrace.engine.coverage.Coverage;
import io.millrace.engine.route.Assignment;
import io.millrace.engine.route.CopyRecord;
import io.millrace.engine.route.InheritedRows;
import io.millrace.engine.route.Nesting;
import io.millrace.engine.worker.Alarm;
import io.millrace.engine.worker.Backoff;
import io.millrace.engine.worker.Failures;
import io.millrace.engine.worker.PipelineParts;
import io.millrace.engine.worker.WorkerThread;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.Trouble;
import io.millrace.source.Baseline;
import io.millrace.source.TableCheck;
import io.millrace.store.Notifier;
import io.millrace.util.Cadence;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Polls the source's catalogue: keeps the right tables published, and notices what changes them without a word in the log. */
public final class TableWatch {
    private static final long POLL_MILLIS = 3000;
    /** So that polling thousands of tables takes no more than a small share of the source's time. */
    private static final int REST_PER_WORK = 10;

    private static final long LONGEST_POLL_MILLIS = 20_000;

    private final PipelineParts parts;
    private final Consumer<List<Result>> onChecked;
    private final WorkerThread thread;
    private final Alarm alarm;
    private final Backoff backoff = Backoff.forConnection();
    private final Map<Assignment.Key, Alarm> warnings = new ConcurrentHashMap<>();
    private volatile List<Assignment> watched = List.of();
    private volatile long retainedBytes;
    private List<Assignment> warnedOf = List.of();
    private List<Result> tracked = List.of();

    public TableWatch(PipelineParts parts, Consumer<List<Result>> onChecked) {
        this.parts = parts;
        this.onChecked = onChecked;
        thread = new WorkerThread("watch-" + parts.pipelineId());
        alarm = parts.sourceAlarm();
    }

    public WorkerThread start() {
        thread.start(this::run);
        return thread;
    }

    public void watch(List<Assignment> started) {
        watched = started;
        thread.wake();
    }

    public @Nullable Trouble error() {
        return alarm.trouble();
    }

    /** What the route leaves out of its table without being in error. */
    public @Nullable Trouble warning(Assignment route) {
        Alarm warning = warnings.get(route.key());
        return warning == null ? null : warning.trouble();
    }

    public long retainedBytes() {
        return retainedBytes;
    }

    private void run() {
        while (thread.isWanted()) {
            long begun = System.nanoTime();
            try {
                poll();
                backoff.succeeded();
                alarm.clear();
                long restMillis = REST_PER_WORK * (System.nanoTime() - begun) / 1_000_000;
                thread.sleep(Math.min(LONGEST_POLL_MILLIS, Math.max(Cadence.millisToNext(POLL_MILLIS), restMillis)));
            } catch (RuntimeException | OutOfMemoryError failure) {
                if (Failures.describe(failure).code() == Problem.Code.CONFLICT) {
                    parts.coverage().yieldToAnotherService();
                }
                backoff.failed();
                if (thread.isWanted() && backoff.isWorthTelling()) {
                    alarm.raise(Failures.describe(failure));
                }
                thread.sleep(backoff.millisLeft());
            }
        }
    }

    private void poll() {
        CapturePlan plan = parts.coverage().wanted();
        if (plan.tables().isEmpty() && !parts.hasOpenedLog()) {
            // A pipeline that only copies leaves its source alone between commands.
            if (!watched.equals(warnedOf)) {
                warnOfWhatIsLeftOut();
            }
            return;
        }
        Map<TableName, Trouble> refused = new HashMap<>();
        parts.source().follow(plan.tables()).forEach((table, problem) -> refused.put(table, since(table, problem)));
        parts.coverage().publish(new Coverage.Published(plan, refused));
        checkTables();
        warnOfWhatIsLeftOut();
        retainedBytes = parts.source().retainedBytes().orElse(0);
    }

    private void warnOfWhatIsLeftOut() {
        List<Assignment> routes = watched;
        InheritedRows inherited =
                new InheritedRows(InheritedRows.descendants(parts.source().catalog(), routes), routes);
        warnings.keySet().retainAll(routes.stream().map(Assignment::key).collect(Collectors.toSet()));
        routes.stream()
                .filter(Assignment::leads)
                .forEach(route -> warnings.computeIfAbsent(
                                route.key(),
                                key -> parts.alarm(
                                        Notifier.Level.WARNING,
                                        key.targetId(),
                                        route.entity().id(),
                                        "Entity " + route.entity().name()))
                        .set(inherited
                                .leftOutBy(route)
                                .or(() -> ColumnTracker.leftOutBy(route.route().mapping()))
                                .orElse(null)));
        warnedOf = routes;
    }

    private Trouble since(TableName table, Problem problem) {
        Trouble known = parts.coverage().refusal(table);
        return new Trouble(problem, known == null ? System.currentTimeMillis() : known.sinceMillis());
    }

    private void checkTables() {
        List<Assignment> assignments = new ArrayList<>();
        List<CopyRecord> records = new ArrayList<>();
        List<Baseline> baselines = new ArrayList<>();
        for (Assignment assignment : watched) {
            CopyRecord record = parts.ledger().record(assignment.key());
            Baseline baseline = record == null ? null : record.baseline();
            if (record != null
                    && baseline != null
                    && baseline.table().equals(assignment.entity().table())) {
                assignments.add(assignment);
                records.add(record);
                baselines.add(baseline);
                baselines.addAll(embeddedBaselines(record));
            }
        }
        if (!baselines.isEmpty()) {
            List<TableCheck> checks = parts.source().check(baselines);
            List<Result> results = new ArrayList<>();
            for (int i = 0, first = 0; i < records.size(); i++) {
                int end = first + 1 + embeddedBaselines(records.get(i)).size();
                results.add(new Result(
                        assignments.get(i).key(), records.get(i), checks.get(first), checks.subList(first + 1, end)));
                first = end;
            }
            if (!results.equals(tracked)) {
                ColumnTracker.track(assignments, intactTables(checks), parts);
                tracked = results;
            }
            onChecked.accept(results);
        }
    }

    private static Map<TableName, TableSchema> intactTables(List<TableCheck> checks) {
        Map<TableName, TableSchema> tables = new HashMap<>();
        for (TableCheck check : checks) {
            if (check instanceof TableCheck.Intact intact) {
                tables.put(intact.table().schema().name(), intact.table().schema());
            }
        }
        return tables;
    }

    private static List<Baseline> embeddedBaselines(CopyRecord record) {
        Nesting nesting = record.nesting();
        return nesting == null ? List.of() : nesting.baselines();
    }

    /** How the table, and each embedded one, compares with what it was when that record was made. */
    public record Result(Assignment.Key route, CopyRecord record, TableCheck check, List<TableCheck> embedded) {}
}
