package io.millrace.engine.copy;

import io.millrace.engine.route.RoutePart;
import io.millrace.engine.route.SharedKeySpace;
import io.millrace.engine.worker.PipelineContext;
import io.millrace.model.change.Position;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.Encoder;
import io.millrace.redis.Footprint;
import io.millrace.redis.OrphanSearch;
import io.millrace.redis.StaleFields;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Removes a mirror's orphans: the places that no chunk has seen and no change has written since the pass began. */
final class PassSweep {
    private final MirrorPass pass;
    private final PipelineContext context;
    private final Encoder encoder;

    PassSweep(MirrorPass pass, PipelineContext context) {
        this.pass = pass;
        this.context = context;
        RoutePart routePart = pass.routePart();
        // Any of the part's encoders can remove a place, and this one needs no table.
        encoder = pass.request().session().encoder(routePart.destination(), routePart.savedShape(), StaleFields.NONE);
    }

    /**
     * @param own the footprint whose keys no other entity can have taken over
     * @param onEnd takes an action that throws if the sweep has failed
     */
    SweepJob job(List<Footprint> footprints, Footprint own, KeyFile seen, Consumer<Runnable> onEnd) {
        Predicate<byte[]> isKept = place -> seen.contains(place) || wasWrittenLive(place, runningPass());

        return new SweepJob(
                footprints.stream()
                        .map(each -> new OrphanSearch(
                                each, each.equals(own) ? isKept : isKept.or(claimedByOthers()), this::remove))
                        .toList(),
                pass.queue()::isCancelled,
                outcomes -> onEnd.accept(() -> outcomes.stream()
                        .map(OrphanSearch.Outcome::orThrow)
                        .filter(spared -> spared.count() > 0)
                        .forEach(pass.observer()::spared)));
    }

    private Predicate<byte[]> claimedByOthers() {
        return SharedKeySpace.claimedByOthers(
                pass.routePart().key(), context.store().all());
    }

    /** A change may write a place after the scan has found it, so each is checked again between two live batches. */
    private void remove(List<byte[]> orphans) {
        for (boolean done = false; !done; ) {
            done = remove(orphans, runningPass());
        }
    }

    /** Returns false if the pass has ended meanwhile. */
    private boolean remove(List<byte[]> orphans, MirrorPass running) {
        running.observer().writes();
        try {
            running.queue().write(List.of(PassQueue.Write.ofRows(Position.START, () -> {
                CommandBuffer removals = new CommandBuffer(4096);
                orphans.stream()
                        .filter(place -> !wasWrittenLive(place, running))
                        .forEach(place -> encoder.remove(place, removals));
                return removals;
            })));
            return true;
        } catch (CancellationException ended) {
            if (!running.queue().isCancelled()) {
                throw ended;
            }
            return false;
        }
    }

    /** Returns the pass that the scan works for by now, and throws if there is none. */
    private MirrorPass runningPass() {
        MirrorPass running = pass.latestRun();
        while (running.queue().isCancelled()) {
            if (running.equals(pass.latestRun())) {
                throw new CancellationException();
            }
            running = pass.latestRun();
        }
        return running;
    }

    private static boolean wasWrittenLive(byte[] place, MirrorPass running) {
        LiveWrites changed = running.liveWrites();
        return changed != null && changed.hasPlace(place);
    }
}
