package io.millrace.sync;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.millrace.change.Problem;
import io.millrace.pipeline.Refusal;
import io.millrace.sync.verify.Report;
import io.millrace.sync.verify.Verification;
import java.util.Set;
import java.util.UUID;
import org.springframework.stereotype.Service;

/** Starts verifications, one at a time for each pipeline, and keeps the latest reports until the service stops. */
@Service
public final class Verifications {
    private final Scheduler scheduler;
    private final Cache<Key, Verification> all =
            Caffeine.newBuilder().maximumSize(1000).build();

    Verifications(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    /**
     * @param rowsPerSecond 0 for no limit
     * @return the verification's id
     */
    public synchronized String start(String pipelineId, Set<String> entityIds, boolean repair, long rowsPerSecond) {
        all.asMap().forEach((key, earlier) -> {
            if (key.pipelineId().equals(pipelineId) && earlier.report().state() == Report.State.RUNNING) {
                throw Refusal.conflict(
                        "The verification " + key.id() + " of this pipeline is still running.",
                        "Wait until it has ended, or DELETE /pipelines/" + pipelineId + "/verifications/" + key.id()
                                + ".");
            }
        });
        String id = UUID.randomUUID().toString().substring(0, 8);
        Verification verification = new Verification(id, repair, rowsPerSecond);
        PipelineRunner runner = scheduler.runner(pipelineId);
        if (runner == null || !runner.verify(entityIds, verification)) {
            throw Refusal.conflict(
                    "None of these entities has been started, or has mirrored outputs or a stream to compare.",
                    "Send sync/start first.");
        }
        all.put(new Key(pipelineId, id), verification);
        return id;
    }

    public Report report(String pipelineId, String id) {
        return find(pipelineId, id).report();
    }

    public void cancel(String pipelineId, String id) {
        find(pipelineId, id).cancel();
    }

    private Verification find(String pipelineId, String id) {
        Verification verification = all.getIfPresent(new Key(pipelineId, id));
        if (verification == null) {
            throw new Problem(
                            Problem.Code.NOT_FOUND,
                            "This pipeline has no verification " + Refusal.quote(id) + ".",
                            "Reports last until the service stops; the notifications keep their outcome.")
                    .exception();
        }
        return verification;
    }

    private record Key(String pipelineId, String id) {}
}
