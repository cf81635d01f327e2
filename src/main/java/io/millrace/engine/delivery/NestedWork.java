package io.millrace.engine.delivery;

import io.millrace.engine.nested.Backlog;
import io.millrace.engine.nested.Nest;
import io.millrace.engine.route.Assignment;
import io.millrace.engine.route.CopyRecord;
import io.millrace.engine.route.Nesting;
import io.millrace.engine.worker.PipelineParts;
import io.millrace.model.change.Change;
import io.millrace.model.change.Position;
import io.millrace.redis.Commands;
import io.millrace.redis.Progress;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * One session's routes with embeds. A slice may touch more documents than fit a batch. The route then stays just before
 * it, off the lanes, until the last of them is written, so that it holds up no other and a crash repeats the slice.
 */
final class NestedWork implements AutoCloseable {
    private final PipelineParts parts;
    private final Outbox outbox;
    private final Map<RouteRun, Fitted> nests = new HashMap<>();
    private final Map<RouteRun, Task> open = new LinkedHashMap<>();

    NestedWork(PipelineParts parts, Outbox outbox) {
        this.parts = parts;
        this.outbox = outbox;
    }

    /**
     * Throws {@link Outdated}, or a failure of the session.
     *
     * @param changes the route's share of a slice
     * @param end where the slice ends
     */
    Task begin(RouteRun route, List<Change> changes, Position end) {
        Nest nest = nest(route);
        Backlog backlog = new Backlog(
                nest,
                changes,
                route.assignment().route().allowedOperations(),
                topic -> outbox.session().notes(route.id(), topic, nest.sealsNotes()),
                outbox::recall,
                parts.scratch());
        Task task = new Task(route, backlog, changes.get(0).position(), end);
        open.put(route, task);
        return task;
    }

    List<Task> unfinished() {
        return open.isEmpty() ? List.of() : List.copyOf(open.values());
    }

    boolean isBusy(RouteRun route) {
        return open.containsKey(route);
    }

    void drop(RouteRun route) {
        Task task = open.remove(route);
        if (task != null) {
            task.backlog().close();
        }
    }

    /** Follows the batch with those tasks' last pages. A batch runs only if all before it succeeded. */
    void trim(List<Task> finished) {
        Commands commands = new Commands(finished.isEmpty() ? 0 : 1024);
        Map<String, Progress> fallback = new HashMap<>();
        for (Task task : finished) {
            task.backlog().trim(commands);
            fallback.put(task.route().id(), new Progress.Parked(task.route().copyId(), task.end()));
        }
        if (commands.count() > 0) {
            outbox.send(commands, fallback, new Outbox.Receipt(null, () -> {}));
        }
    }

    private Nest nest(RouteRun route) {
        Fitted known = nests.get(route);
        Assignment assignment = route.assignment();
        if (known == null || known.copyId() != route.copyId()) {
            CopyRecord record = Objects.requireNonNull(parts.ledger().record(assignment.key()));
            Nesting nesting = Objects.requireNonNull(record.nesting());
            known = new Fitted(route.copyId(), new Nest(assignment, nesting, parts.source(), parts.transforms()));
            nests.put(route, known);
        }
        return known.nest();
    }

    @Override
    public void close() {
        open.values().forEach(task -> task.backlog().close());
    }

    /**
     * @param first the position of its first change
     * @param end where the route stands once it is done
     */
    record Task(RouteRun route, Backlog backlog, Position first, Position end) {}

    private record Fitted(long copyId, Nest nest) {}
}
