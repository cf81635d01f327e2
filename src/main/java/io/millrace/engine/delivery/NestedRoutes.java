package io.millrace.engine.delivery;

import io.millrace.engine.copy.LiveWrites;
import io.millrace.engine.copy.MirrorPass;
import io.millrace.engine.nested.DocumentsOutdatedException;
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
 * Delivers the routes with embeds during one session. A batch of changes may touch more documents than fit one Redis
 * batch. The route then leaves the lanes and stays just before those changes until the last document is written, so
 * that it delays no other route and a crash repeats the changes.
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
     * Starts a task that writes the documents which the changes touch. It throws {@link DocumentsOutdatedException} if
     * the changes do not tell which documents those are, and passes on a failure of the session.
     *
     * @param changes the route's changes from one batch
     * @param end the position at which that batch ends
     */
    Task begin(RunningRoute route, List<Change> changes, Position end) {
        NestedRoute nestedRoute = nestedRoute(route);
        MirrorPass pass = route.pass();
        boolean fillsNotes = pass != null && pass.fillsNotes();
        PendingDocuments documents = new PendingDocuments(
                nestedRoute,
                changes,
                route.routePart().route().allowedOperations(),
                topic -> sender.session().notes(route.id(), topic, nestedRoute.sealsNotes()),
                sender::readNotes,
                fillsNotes,
                context.scratch());
        LiveWrites noted = pass != null && fillsNotes ? pass.liveWrites() : null;
        if (noted != null) {
            documents.settledNotes(note -> noted.touched(note, end));
        }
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

    /**
     * Trims the row notes of finished tasks, in a batch that follows the one with their last pages. This is safe
     * because a batch runs only if all batches before it succeeded.
     */
    void trim(List<Task> finished) {
        CommandBuffer commands = new CommandBuffer(finished.isEmpty() ? 0 : 1024);
        Map<String, Progress> fallback = new HashMap<>();
        for (Task task : finished) {
            task.documents().trim(commands);
            fallback.put(task.route().id(), task.route().parkedAt(task.end()));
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
                    route.copyId(), NestedRoute.of(routePart, nestedSchema, context.source(), context.transforms()));
            nestedRoutes.put(route, known);
        }
        return known.nestedRoute();
    }

    @Override
    public void close() {
        open.values().forEach(task -> task.documents().close());
    }

    /**
     * The documents that one route has to write for one batch of changes.
     *
     * @param first the position of the first change
     * @param end the route's position once the task is done
     */
    record Task(RunningRoute route, PendingDocuments documents, Position first, Position end) {}

    private record CachedRoute(long copyId, NestedRoute nestedRoute) {}
}
