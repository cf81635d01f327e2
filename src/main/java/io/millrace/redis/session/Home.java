package io.millrace.redis.session;

import io.millrace.redis.Checkpoint;
import io.millrace.redis.Session;
import io.millrace.redis.checkpoint.Finds;
import io.millrace.redis.checkpoint.Recovery;

/** How one kind of deployment keeps a checkpoint and takes batches. */
interface Home {
    int CLAIM_ATTEMPTS = 10;

    /** Changes nothing. */
    Finds read(Recovery recovery);

    /** Writes the settled checkpoint under a new epoch, after which no earlier session's transaction can run. */
    Claim claim(Recovery recovery);

    /** Writes no key of Millrace's own. */
    Writer plainWriter(Checkpoint start);

    void drop();

    record Claim(Session.Found found, Writer writer) {}
}
