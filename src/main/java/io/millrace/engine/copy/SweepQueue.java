package io.millrace.engine.copy;

import io.millrace.redis.OrphanSearch;
import io.millrace.redis.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Runs the sweeps for one target's truncates. Those that arrive during a scan of Redis share the next one. */
public final class SweepQueue {
    /** Each sweep of a scan holds a batch of keys in memory, and one statement can truncate thousands of tables. */
    private static final int MAX_SWEEPS_PER_SCAN = 256;

    private final Target target;
    private final Executor thread;
    private final BlockingQueue<SweepJob> due = new LinkedBlockingQueue<>();

    SweepQueue(Target target, ThreadFactory threads) {
        this.target = target;
        thread = new ThreadPoolExecutor(0, 1, 1, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), threads);
    }

    public void submit(List<SweepJob> jobs) {
        due.addAll(jobs);
        thread.execute(() -> {
            while (!due.isEmpty()) {
                runNext();
            }
        });
    }

    private void runNext() {
        List<SweepJob> jobs = new ArrayList<>();
        due.drainTo(jobs, MAX_SWEEPS_PER_SCAN);
        jobs.removeIf(job -> job.batchQueue().isCancelled());
        if (jobs.isEmpty()) {
            return;
        }
        try {
            List<OrphanSearch.Outcome> outcomes =
                    target.findOrphans(jobs.stream().map(SweepJob::search).toList());
            for (int i = 0; i < jobs.size(); i++) {
                jobs.get(i).finish(outcomes.get(i));
            }
        } catch (RuntimeException | OutOfMemoryError failure) {
            jobs.forEach(job -> TableCopier.report(job.batchQueue(), failure));
        }
    }
}
