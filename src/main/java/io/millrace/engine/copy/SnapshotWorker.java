package io.millrace.engine.copy;

import io.millrace.engine.worker.PipelineContext;
import io.millrace.engine.worker.ProblemState;
import io.millrace.engine.worker.WorkerErrors;
import io.millrace.engine.worker.WorkerThread;
import io.millrace.model.change.TableName;
import io.millrace.model.problem.Problem;
import io.millrace.source.Snapshot;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The thread that starts a pipeline's copies at a cut, a few tables at a time. Copies that are due together
 * share one snapshot of the database.
 */
public final class SnapshotWorker {
    /** How long the first request waits for the requests of other targets, so that their table is read only once. */
    private static final long GATHER_MILLIS = 20;

    private final PipelineContext context;
    private final CopySlots slots;

    private final WorkerThread thread;
    private final ProblemState delay;
    private final Queue<CopyRequest> arrivals = new ConcurrentLinkedQueue<>();
    private final List<CopyRequest> waiting = new ArrayList<>();
    private final AtomicInteger copying = new AtomicInteger();

    public SnapshotWorker(PipelineContext context, CopySlots slots) {
        this.context = context;
        this.slots = slots;
        thread = new WorkerThread("snapshot-" + context.pipelineId());
        delay = context.newSourceWarningState();
        context.coverage().onChange(thread::wake);
    }

    public WorkerThread start() {
        thread.start(this::run);
        return thread;
    }

    public void submit(CopyRequest request) {
        arrivals.add(request);
        thread.wake();
    }

    private void run() {
        while (thread.shouldRun()) {
            gather();
            boolean began = copying.get() < slots.limit() && (begin(Cut.EXACT) || begin(Cut.NONE));
            if (!began) {
                thread.sleep(waiting.isEmpty() && arrivals.isEmpty() ? Long.MAX_VALUE : 1000);
            }
        }
    }

    private void gather() {
        if (!arrivals.isEmpty()) {
            long until = System.nanoTime() + GATHER_MILLIS * 1_000_000;
            while (thread.shouldRun() && until - System.nanoTime() > 0) {
                thread.sleep(GATHER_MILLIS / 4);
            }
        }
        for (CopyRequest request = arrivals.poll(); request != null; request = arrivals.poll()) {
            waiting.add(request);
        }
        waiting.removeIf(request -> request.batchQueue().isCancelled());
    }

    private boolean begin(Cut cut) {
        List<CopyRequest> due = new ArrayList<>();
        waiting.removeIf(request -> cutOf(request) == cut && due.add(request));
        if (due.isEmpty()) {
            return false;
        }
        try {
            copyAll(open(cut, due), due);
        } catch (RuntimeException | Error failure) {
            Problem problem = WorkerErrors.describe(failure);
            due.forEach(request -> request.batchQueue().fail(problem));
        }
        return true;
    }

    private Snapshot open(Cut cut, List<CopyRequest> due) {
        try {
            return context.source().openSnapshot(cut == Cut.EXACT, problem -> {
                delay.raise(problem);
                due.forEach(request -> request.batchQueue().delayedBy(problem));
            });
        } finally {
            delay.dismiss();
            due.forEach(request -> request.batchQueue().delayedBy(null));
        }
    }

    private void copyAll(Snapshot snapshot, List<CopyRequest> due) {
        Map<TableName, List<CopyRequest>> byTable = new LinkedHashMap<>();
        List<List<CopyRequest>> reads = new ArrayList<>();
        for (CopyRequest request : due) {
            if (request.resumes()) {
                // A resumed copy begins at a key of its own, so it cannot share a read.
                reads.add(new ArrayList<>(List.of(request)));
            } else {
                byTable.computeIfAbsent(request.table(), table -> new ArrayList<>())
                        .add(request);
            }
        }
        reads.addAll(byTable.values());
        snapshot.expect(due.stream().map(CopyRequest::table).distinct().toList());
        TableCopier copier = new TableCopier(context, snapshot);
        AtomicInteger users = new AtomicInteger(reads.size());
        for (List<CopyRequest> requests : reads) {
            while (thread.shouldRun() && copying.get() >= slots.limit()) {
                thread.sleep(1000);
            }
            copying.incrementAndGet();
            slots.runFirst(() -> {
                try {
                    requests.removeIf(request -> request.batchQueue().isCancelled());
                    if (!requests.isEmpty()) {
                        copier.copy(requests);
                    }
                } finally {
                    copying.decrementAndGet();
                    thread.wake();
                    if (users.decrementAndGet() == 0) {
                        snapshot.close();
                    }
                }
            });
        }
    }

    private Cut cutOf(CopyRequest request) {
        if (request.routePart().entity().snapshotOnly()) {
            return Cut.NONE;
        }
        return switch (context.coverage().of(request.routePart().tables())) {
            case CARRIED -> Cut.EXACT;
            case REFUSED -> request.routePart().needsLog() ? Cut.NOT_YET : Cut.NONE;
            case NOT_YET -> Cut.NOT_YET;
        };
    }

    /** Whether a request's snapshot needs an exact position in the log, needs none, or must wait for capture. */
    private enum Cut {
        EXACT,
        NONE,
        NOT_YET
    }
}
