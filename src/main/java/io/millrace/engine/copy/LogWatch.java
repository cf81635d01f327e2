package io.millrace.engine.copy;

import io.millrace.engine.coverage.Coverage;
import io.millrace.model.change.Position;
import io.millrace.model.problem.Problem;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Relates the reads of one turn at a table to the journal. */
public final class LogWatch {
    private static final Duration POLL = Duration.ofMillis(1);
    private static final Problem BEHIND = new Problem(
            Problem.Code.SOURCE_BUSY,
            "Rows that are read from the table wait until the source's log has been read as far.",
            "Wait until the pipeline has caught up. Millrace goes on by itself.");

    private final Coverage coverage;
    private final Coverage.@Nullable ReadMark first;

    /** This must be created before the reads. */
    public LogWatch(Coverage coverage) {
        this.coverage = coverage;
        first = coverage.readMark();
    }

    /**
     * Waits until capture has read the log up to a position of the source, and returns the journal's position that has
     * every change up to there. A read is void if the log was opened again meanwhile, because a source that has crashed
     * may have lost what the read saw.
     */
    public Position await(Position ofSource, Duration timeout) {
        if (ofSource.equals(Position.START)) {
            return ofSource;
        }
        for (long deadline = System.nanoTime() + timeout.toNanos(); ; LockSupport.parkNanos(POLL.toNanos())) {
            Coverage.ReadMark mark = coverage.readMark();
            if (mark == null || first == null || mark.connection() != first.connection()) {
                throw new NotYetException(null);
            }
            if (!ofSource.isAfter(mark.through())) {
                return Position.earlier(ofSource, mark.head());
            }
            if (System.nanoTime() - deadline > 0) {
                throw new NotYetException(BEHIND);
            }
        }
    }
}
