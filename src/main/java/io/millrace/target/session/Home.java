package io.millrace.target.session;

import io.millrace.target.Checkpoint;
import io.millrace.target.Session;
import io.millrace.target.checkpoint.Finds;
import io.millrace.target.checkpoint.Recovery;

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
