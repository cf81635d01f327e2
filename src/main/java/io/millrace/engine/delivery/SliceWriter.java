package io.millrace.engine.delivery;

import io.millrace.engine.nested.Outdated;
import io.millrace.engine.route.Assignment;
import io.millrace.engine.route.CopyReason;
import io.millrace.engine.route.CopyRecord;
import io.millrace.engine.route.Pen;
import io.millrace.engine.route.Shaper;
import io.millrace.engine.route.TableFit;
import io.millrace.engine.worker.PipelineParts;
import io.millrace.model.change.Change;
import io.millrace.model.change.Column;
import io.millrace.model.change.Operation;
import io.millrace.model.change.Position;
import io.millrace.model.change.RowShape;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Mapping;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.redis.Commands;
import io.millrace.redis.Progress;
import io.millrace.redis.Recall;
import io.millrace.redis.Residue;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns one slice of the journal into one batch. A route that meets a change which it cannot write stops just before it. */
final class SliceWriter {
    /** So that one unusual row does not size the next batch. */
    private static final int MAX_OVERHEAD = 4096;

    private final PipelineParts parts;
    private final Routes routes;
    private final Outbox outbox;
    private final List<Write> writes = new ArrayList<>();
    private final Map<RouteRun, Stop> stops = new HashMap<>();
    private final Map<RouteRun, Share> shares = new HashMap<>();
    private final NestedWork nested;
    private final Map<RouteRun, List<Change>> nestedChanges = new HashMap<>();
    private final Map<RouteRun, NestedWork.Task> tasks = new HashMap<>();
    private boolean hasPartialRows;
    private long expectedBytes;

    SliceWriter(PipelineParts parts, Routes routes, Outbox outbox, NestedWork nested) {
        this.nested = nested;
        this.parts = parts;
        this.routes = routes;
        this.outbox = outbox;
    }

    /** @param wants whether a route takes the change at a position from this slice */
    Written write(Slice slice, BiPredicate<RouteRun, Position> wants) {
        collect(slice.changes(), wants);
        Position end = hasPartialRows ? complete(slice.end()) : slice.end();
        nestedChanges.forEach((route, changes) -> begin(route, changes, end));
        return encode(end);
    }

    /** The next page of a task that did not fit one batch. */
    Written resume(NestedWork.Task task) {
        collectPage(task);
        return encode(task.end());
    }

    private Written encode(Position end) {
        // With some to spare, since a buffer that must grow is copied.
        Commands commands = new Commands((int) Math.min(Slice.MAX_BYTES, expectedBytes * 9 / 8), recall());
        for (Write write : writes) {
            if (!isStopped(write)) {
                encode(write, commands);
            }
        }
        List<NestedWork.Task> finished = new ArrayList<>();
        tasks.values().forEach(task -> endPage(task, commands, finished));
        return new Written(commands, end, shares, stops, finished);
    }

    private void begin(RouteRun route, List<Change> changes, Position end) {
        changes.removeIf(change -> change.position().isAfter(end));
        try {
            if (!changes.isEmpty()) {
                collectPage(nested.begin(route, changes, end));
            }
        } catch (Outdated outdated) {
            stop(route, changes.get(0).position(), () -> route.outdate(route.copyId(), outdated.reason()));
        }
    }

    private void collectPage(NestedWork.Task task) {
        RouteRun route = task.route();
        tasks.put(route, task);
        shares.put(route, new Share(task.first().justBefore()));
        try {
            int first = writes.size();
            for (Change document : task.backlog().nextPage()) {
                if (!stops.containsKey(route)) {
                    collect(route, document);
                }
            }
            for (Write write : writes.subList(first, writes.size())) {
                if (!write.isShaped() && !isStopped(write)) {
                    write.completeFrom(task.backlog().rebuild(write.change().after()));
                    shape(write);
                }
            }
        } catch (ProblemException failure) {
            stop(route, task.first(), () -> route.fail(failure.problem()));
        }
    }

    private void endPage(NestedWork.Task task, Commands commands, List<NestedWork.Task> finished) {
        if (stops.containsKey(task.route())) {
            nested.drop(task.route());
        } else if (task.backlog().isDone()) {
            task.backlog().note(commands);
            nested.drop(task.route());
            finished.add(task);
        } else {
            stop(task.route(), task.first(), () -> {});
        }
    }

    /** Reads what Redis keeps of the old values that the log lacks. */
    private Recall recall() {
        Recall recall = new Recall();
        writes.forEach(write -> write.prepare(recall));
        if (!recall.isEmpty()) {
            outbox.recall(recall);
        }
        return recall;
    }

    private void encode(Write write, Commands commands) {
        int bytesBefore = commands.byteSize();
        Share share = shares.computeIfAbsent(
                write.route(), route -> new Share(write.position().justBefore()));
        try {
            write.encode(commands);
            int bytes = commands.byteSize() - bytesBefore;
            share.add(write.change(), bytes);
            write.route()
                    .setOverhead(Math.max(
                            0, Math.min(MAX_OVERHEAD, bytes - write.change().byteSize())));
        } catch (ProblemException failure) {
            fail(write, failure.problem());
        }
    }

    private void collect(List<Change> changes, BiPredicate<RouteRun, Position> wants) {
        for (Change change : changes) {
            for (RouteRun route : routes.of(change.schema().name())) {
                if (!wants.test(route, change.position())
                        || stops.containsKey(route)
                        || !route.assignment().takes(change)) {
                    continue;
                }
                Position limit = route.limit();
                if (limit != null && change.position().isAfter(limit)) {
                    stop(route, change.position(), () -> {});
                } else if (route.assignment().embeds()) {
                    nestedChanges
                            .computeIfAbsent(route, first -> new ArrayList<>())
                            .add(change);
                } else if (route.assignment().route().allowedOperations().contains(change.operation())) {
                    collect(route, change);
                }
            }
        }
    }

    private void collect(RouteRun route, Change change) {
        Binding binding = bind(route, change);
        if (binding == null) {
            return;
        }
        if (change.operation() == Operation.TRUNCATE && !route.assignment().appends()) {
            truncate(route, change, binding);
        } else if (change.operation() != Operation.TRUNCATE && !binding.knowsKey(change)) {
            outdate(route, change, CopyReason.Kind.HISTORY_LOST, "The source logged a change without the row's key.");
        } else {
            Write write = new Write(binding, change);
            writes.add(write);
            expectedBytes += change.byteSize() + route.overhead();
            if (!write.lacksInputs()) {
                shape(write);
            }
            hasPartialRows |= !write.isShaped() || write.firstUnchanged() != null;
        }
    }

    private void shape(Write write) {
        try {
            write.shape();
        } catch (ProblemException failure) {
            if (!write.route().assignment().appends() && write.binding().hasUnreadableKey(write.change())) {
                // The row cannot be looked up, so only a copy can tell when it has been corrected.
                outdate(
                        write.route(),
                        write.change(),
                        CopyReason.Kind.OUTDATED,
                        failure.problem().message());
            } else {
                fail(write, failure.problem());
            }
        }
    }

    private void truncate(RouteRun route, Change change, Binding binding) {
        if (outbox.session().account().maySweep()) {
            stop(route, change.position(), () -> route.meet(new RouteRun.Truncate(change.position(), binding)));
        } else {
            parts.ledger().amend(route.assignment().key(), route.copyId(), CopyRecord::owingSweep);
        }
    }

    @SuppressWarnings(
            "ReferenceEquality") // A schema stays one instance within a segment, and this runs for each change.
    private @Nullable Binding bind(RouteRun route, Change change) {
        Binding known = route.binding();
        TableSchema schema = change.schema();
        if (known != null && known.schema() == schema) {
            return known;
        }
        Assignment assignment = assignmentFor(route, schema);
        try {
            Shaper shaper = new Shaper(assignment, schema, parts.transforms());
            if (!assignment.appends() && !matchesCopy(assignment, schema, shaper.shape())) {
                outdate(route, change, CopyReason.Kind.OUTDATED, "The columns of " + schema.name() + " changed.");
                return null;
            }
            route.bind(new Binding(route, schema, Pen.of(assignment, shaper, outbox.session(), Residue.NONE)));
            return route.binding();
        } catch (ProblemException misfit) {
            if (misfit.problem().code() == Problem.Code.EXPRESSION) {
                stop(route, change.position(), () -> route.fail(misfit.problem()));
                return null;
            }
            if (assignment.carriesEvents(parts.ledger().record(assignment.key()))) {
                Problem problem = new Problem(
                        misfit.problem().code(),
                        "The next event does not fit the mapping. "
                                + misfit.problem().message(),
                        "If the entity began to read that column after the event was made, save the entity as it was, let it"
                                + " catch up, and then save the change again. That loses no event. If the table changed: "
                                + misfit.problem().remedy()
                                + " As a last resort, sync/redo?withSnapshot=false skips the waiting events.");
                stop(route, change.position(), () -> route.fail(problem));
                return null;
            }
            // The table may have been put right since. If it has not, the copy says so.
            outdate(
                    route,
                    change,
                    CopyReason.Kind.HISTORY_LOST,
                    misfit.problem().message());
            return null;
        }
    }

    /** A change that is older than the mapping may not fit it. It is then written under an earlier one that it fits. */
    private Assignment assignmentFor(RouteRun route, TableSchema schema) {
        Assignment now = route.assignment();
        List<Mapping> earlier = Stream.concat(
                        Stream.ofNullable(route.earlierMapping()),
                        now.mappingsWithLostKeys(parts.ledger().record(now.key())))
                .toList();
        if (earlier.isEmpty() || parts.transforms().fits(now.route().mapping(), schema)) {
            return now;
        }
        return earlier.stream()
                .filter(mapping -> parts.transforms().fits(mapping, schema))
                .findFirst()
                .map(now::withMapping)
                .orElse(now);
    }

    /** A mirror only ever writes the fields of its copy, so that the next copy knows which ones to remove. */
    private boolean matchesCopy(Assignment assignment, TableSchema schema, RowShape shape) {
        CopyRecord record = parts.ledger().record(assignment.key());
        Set<String> fields = shape.fields().stream().map(RowShape.Field::name).collect(Collectors.toSet());
        return record != null
                && fields.equals(Set.copyOf(record.footprint().fields()))
                && record.hasColumnsOf(assignment.columnIdsIn(schema));
    }

    /**
     * Saving refuses such an entity, but it may have been stored before that, or its table may have gained the column
     * since. The event is judged and not the table, because PostgreSQL 18 sends stored generated columns.
     */
    private void requireLoggedEvent(Write write) {
        Assignment assignment = write.route().assignment();
        Change change = write.change();
        if (assignment.appends()
                && assignment.route().takesOnlyInserts()
                && !isStopped(write)
                && change.after().isPresent()
                && change.after().hasUnchanged()) {
            List<Column> missing = write.binding().pen().shaper().missingGenerated(change);
            if (!missing.isEmpty()) {
                fail(
                        write,
                        TableFit.unloggedInEvents(
                                Problem.Code.SOURCE_TABLE, change.schema().name(), missing));
            }
        }
    }

    private Position complete(Position sliceEnd) {
        writes.forEach(this::requireLoggedEvent);
        writes.removeIf(this::isStopped);
        Position cut = new RowCompleter(parts.source(), outbox).complete(writes, this::fail);
        Position end = cut == null ? sliceEnd : cut;
        writes.removeIf(write -> write.position().isAfter(end));
        for (Write write : writes) {
            if (!isStopped(write)) {
                shape(write);
            }
        }
        stops.values().removeIf(stop -> !end.isAfter(stop.at()));
        return end;
    }

    private boolean isStopped(Write write) {
        Stop stop = stops.isEmpty() ? null : stops.get(write.route());
        return stop != null && write.position().isAfter(stop.at());
    }

    private void fail(Write write, Problem problem) {
        stop(write.route(), write.position(), () -> write.route().fail(problem));
    }

    private void outdate(RouteRun route, Change change, CopyReason.Kind kind, String explanation) {
        stop(route, change.position(), () -> route.outdate(route.copyId(), new CopyReason(kind, explanation)));
    }

    private void stop(RouteRun route, Position change, Runnable why) {
        // The documents of a task are not written in the order of its changes, so it counts only as a whole.
        NestedWork.Task task = tasks.get(route);
        stops.merge(
                route,
                new Stop((task == null ? change : task.first()).justBefore(), why),
                (one, other) -> one.at().isAfter(other.at()) ? other : one);
    }

    /** @param end may lie before the slice's, where values from the source made the batch too large */
    record Written(
            Commands commands,
            Position end,
            Map<RouteRun, Share> shares,
            Map<RouteRun, Stop> stops,
            List<NestedWork.Task> finished) {
        Map<String, Progress> fallback() {
            Map<String, Progress> fallback = new HashMap<>();
            shares.forEach(
                    (route, share) -> fallback.put(route.id(), new Progress.Parked(route.copyId(), share.start)));
            return fallback;
        }

        void succeeded() {
            shares.forEach((route, share) -> {
                route.tally().delivered(share.changes, share.bytes, share.lastCommitMillis);
                if (!stops.containsKey(route)) {
                    route.succeeded();
                }
            });
        }
    }

    /** @param why notes the reason on the route */
    record Stop(Position at, Runnable why) {}

    /** One route's part of a batch. */
    static final class Share {
        private final Position start;
        private long changes;
        private long bytes;
        private long lastCommitMillis;

        private Share(Position start) {
            this.start = start;
        }

        private void add(Change change, int byteCount) {
            changes++;
            bytes += byteCount;
            lastCommitMillis = change.transaction().commitMillis();
        }
    }
}
