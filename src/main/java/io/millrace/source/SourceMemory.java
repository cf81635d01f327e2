package io.millrace.source;

import io.millrace.model.change.Position;
import io.millrace.store.Lease;
import java.util.Optional;

/**
 * Stores one text for a source with its pipeline's state, such as which server it last read. Only the source reads the
 * text.
 */
public interface SourceMemory {
    Optional<String> recall();

    /** Returns once the text would survive a crash. */
    void remember(String text);

    /**
     * Returns a position that some target has reached. When the journal is gone, nothing else says how far the log must
     * reach.
     */
    default Position delivered() {
        return Position.START;
    }

    /** Returns the pipeline's lease. The source may change its server only while the lease is held. */
    default Lease lease() {
        return Lease.UNCONTESTED;
    }
}
