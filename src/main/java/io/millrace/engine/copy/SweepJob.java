package io.millrace.engine.copy;

import io.millrace.redis.OrphanSearch;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * The searches that one pass adds to a scan of Redis.
 *
 * @param onEnd takes the searches' outcomes, on the scanning thread
 */
public record SweepJob(
        List<OrphanSearch> searches, BooleanSupplier isCancelled, Consumer<List<OrphanSearch.Outcome>> onEnd) {}
