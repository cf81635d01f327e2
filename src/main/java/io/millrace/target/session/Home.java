package io.millrace.target.session;

import io.millrace.target.Checkpoint;
import io.millrace.target.checkpoint.Finds;
import io.millrace.target.checkpoint.Recovery;
import io.millrace.target.checkpoint.Stored;

/** How one kind of deployment keeps a checkpoint and takes batches. */
interface Home {
    /** Changes nothing. */
    Finds read(Recovery recovery);

    /** Writes the settled checkpoint under a new epoch, after which no earlier session's transaction can run. */
    Stored claim(Recovery recovery);

    /** Goes on from this home's {@link #claim}. */
    Writer fencedWriter(Stored claimed);

    /** Writes no key of Millrace's own. */
    Writer plainWriter(Checkpoint start);

    void drop();
}
