package io.millrace.source;

import io.millrace.model.change.Position;
import io.millrace.store.Lease;
import java.util.Optional;

/** A text that a source keeps with its pipeline's state, such as which server it last read. Only the source reads it. */
public interface SourceMemory {
    Optional<String> recall();

    /** Returns once the text would survive a crash. */
    void remember(String text);

    /** Some target has got this far. Without a journal, nothing else says how far the log must reach. */
    default Position delivered() {
        return Position.START;
    }

    /** The source may change its server only while this is held. */
    default Lease lease() {
        return Lease.UNCONTESTED;
    }
}
