package io.millrace.engine.delivery;

import io.millrace.engine.nested.NestedRoute;
import io.millrace.engine.nested.PendingDocuments;
import io.millrace.engine.route.CopyRecord;
import io.millrace.engine.route.NestedSchema;
import io.millrace.engine.route.RoutePart;
import io.millrace.engine.worker.PipelineContext;
import io.millrace.model.change.Change;
import io.millrace.model.change.Position;
import io.millrace.redis.CommandBuffer;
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
final class NestedRoutes implements AutoCloseable {
    private final PipelineContext context;
    private final BatchSender sender;
    private final Map<RunningRoute, CachedRoute> nestedRoutes = new HashMap<>();
    private final Map<RunningRoute, Task> open = new LinkedHashMap<>();

    NestedRoutes(PipelineContext context, BatchSender sender) {
        this.context = context;
        this.sender = sender;
    }

    /**
     * Throws {@link Outdated}, or a failure of the session.
     *
     * @param changes the route's share of a slice
     * @param end where the slice ends
     */
    Task begin(RunningRoute route, List<Change> changes, Position end) {
        NestedRoute nestedRoute = nestedRoute(route);
        PendingDocuments documents = new PendingDocuments(
                nestedRoute,
                changes,
                route.routePart().route().allowedOperations(),
                topic -> sender.session().notes(route.id(), topic, nestedRoute.sealsNotes()),
                sender::readNotes,
                context.scratch());
        Task task = new Task(route, documents, changes.get(0).position(), end);
        open.put(route, task);
        return task;
    }

    List<Task> unfinished() {
        return open.isEmpty() ? List.of() : List.copyOf(open.values());
    }

    boolean isBusy(RunningRoute route) {
        return open.containsKey(route);
    }

    void drop(RunningRoute route) {
        Task task = open.remove(route);
        if (task != null) {
            task.documents().close();
        }
    }

    /** Follows the batch with those tasks' last pages. A batch runs only if all before it succeeded. */
    void trim(List<Task> finished) {
        CommandBuffer commands = new CommandBuffer(finished.isEmpty() ? 0 : 1024);
        Map<String, Progress> fallback = new HashMap<>();
        for (Task task : finished) {
            task.documents().trim(commands);
            fallback.put(task.route().id(), new Progress.Parked(task.route().copyId(), task.end()));
        }
        if (commands.count() > 0) {
            sender.send(commands, fallback, new BatchSender.Receipt(null, () -> {}));
        }
    }

    private NestedRoute nestedRoute(RunningRoute route) {
        CachedRoute known = nestedRoutes.get(route);
        RoutePart routePart = route.routePart();
        if (known == null || known.copyId() != route.copyId()) {
            CopyRecord record = Objects.requireNonNull(context.syncState().record(routePart.key()));
            NestedSchema nestedSchema = Objects.requireNonNull(record.nestedSchema());
            known = new CachedRoute(
                    route.copyId(), new NestedRoute(routePart, nestedSchema, context.source(), context.transforms()));
            nestedRoutes.put(route, known);
        }
        return known.nestedRoute();
    }

    @Override
    public void close() {
        open.values().forEach(task -> task.documents().close());
    }

    /**
     * @param first the position of its first change
     * @param end where the route stands once it is done
     */
    record Task(RunningRoute route, PendingDocuments documents, Position first, Position end) {}

    private record CachedRoute(long copyId, NestedRoute nestedRoute) {}
}
