package io.millrace.engine.copy;

import io.millrace.model.change.Position;
import io.millrace.redis.Commands;
import io.millrace.redis.Encoder;
import io.millrace.redis.Footprint;
import io.millrace.redis.Progress;

/** Carries out a truncate on a mirror. The route stays just before it until every key is gone, so a crash repeats it. */
public record SweepJob(long copyId, Position truncate, Footprint footprint, Encoder encoder, Outlet outlet)
        implements Runnable {

    @Override
    public void run() {
        Feed feed = outlet.feed();
        TableCopier.attempt(feed, () -> {
            feed.requireWanted();
            outlet.sweep(footprint, key -> false, keys -> {
                Commands removals = new Commands(4096);
                keys.forEach(key -> encoder.remove(key, removals));
                feed.put(removals, 0, new Progress.Parked(copyId, truncate.justBefore()), false);
            });
            feed.put(new Commands(0), 0, new Progress.Parked(copyId, truncate), true);
        });
    }
}
