package io.millrace.engine.verify;

import io.millrace.engine.delivery.RouteHandle;
import io.millrace.engine.route.RoutePart;
import io.millrace.engine.worker.PipelineContext;
import io.millrace.engine.worker.WorkerErrors;
import io.millrace.engine.worker.WorkerThread;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadFactory;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The thread that verifies and repairs a pipeline's mirrors in the background, because some changes leave no trace in any
 * log. The mirrors that are due take short turns, so that a large table keeps no other waiting.
 */
public final class Patrol {
    private static final Logger log = LoggerFactory.getLogger(Patrol.class);
    private static final long TICK_MILLIS = 1000;
    private static final long REST_MILLIS = 60_000;

    private final PipelineContext context;
    private final Supplier<List<RoutePart>> started;
    private final Function<RoutePart, Optional<RouteHandle>> handles;
    private final BooleanSupplier hasOtherWork;
    private final ThreadFactory threads;
    private final WorkerThread thread;
    private final Map<RoutePart.Key, MirrorPatrol> mirrors = new HashMap<>();

    /**
     * @param started the pipeline's route parts, which must show a command before any delivery worker has it
     * @param hasOtherWork whether the pipeline has a copy or a user's verification under way
     */
    public Patrol(
            PipelineContext context,
            Supplier<List<RoutePart>> started,
            Function<RoutePart, Optional<RouteHandle>> handles,
            BooleanSupplier hasOtherWork,
            ThreadFactory threads) {
        this.context = context;
        this.started = started;
        this.handles = handles;
        this.hasOtherWork = hasOtherWork;
        this.threads = threads;
        thread = new WorkerThread("patrol-" + context.pipelineId());
    }

    public WorkerThread start() {
        thread.start(this::run);
        return thread;
    }

    private void run() {
        while (thread.shouldRun()) {
            try {
                if (!takeTurns()) {
                    thread.sleep(TICK_MILLIS);
                }
            } catch (RuntimeException | OutOfMemoryError unstored) {
                // The other workers report a failing store or a lost lease. Each pass goes on from what was stored.
                log.debug("The patrol's progress was not stored: {}", WorkerErrors.describe(unstored));
                mirrors.clear();
                thread.sleep(REST_MILLIS);
            }
        }
    }

    /** Gives a turn to each mirror that is due, and returns whether any has got on. */
    private boolean takeTurns() {
        List<RoutePart> covered =
                started.get().stream().filter(MirrorPatrol::covers).toList();
        mirrors.keySet().retainAll(covered.stream().map(RoutePart::key).collect(Collectors.toSet()));
        boolean anyGotOn = false;
        for (RoutePart routePart : covered) {
            RouteHandle route =
                    handles.apply(routePart).filter(RouteHandle::hasRows).orElse(null);
            if (route != null) {
                MirrorPatrol mirror = mirrors.compute(
                        routePart.key(),
                        (key, known) -> known != null && known.copyId() == route.copyId()
                                ? known
                                : new MirrorPatrol(route.copyId(), context, threads, thread::shouldRun));
                anyGotOn |= mirror.isDue(route) && !mustYield(route) && mirror.takeTurn(route, () -> mustYield(route));
            }
        }
        return anyGotOn;
    }

    private boolean mustYield(RouteHandle route) {
        return !thread.shouldRun()
                || hasOtherWork.getAsBoolean()
                || !route.isFollowing()
                || !route.isCopied()
                || !started.get().contains(route.routePart());
    }
}
