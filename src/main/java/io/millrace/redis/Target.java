package io.millrace.redis;

import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.problem.Finding;
import io.millrace.model.problem.Problem;
import io.millrace.model.status.GroupLag;
import io.millrace.model.status.StoredValue;
import io.millrace.model.status.StreamEntry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One pipeline's view of one Redis. It is safe for several threads and connects when first needed. Every failure is a
 * {@link io.millrace.model.problem.ProblemException}, after which the call can be tried again.
 */
public interface Target extends AutoCloseable {
    /** Connects, logs in and selects the database, or throws. */
    void test();

    /** Names the primaries' processes and the database, whatever address leads to them. Empty if Redis does not say. */
    Set<String> identities();

    /** What those entities need of the server and the account. It changes nothing. */
    List<Finding> preflight(Collection<Destination> destinations);

    /** Throws if one of them has a setting that this server or account cannot honour. It changes nothing. */
    void admit(Collection<Destination> destinations);

    /**
     * Takes over the checkpoint, after which no batch of an earlier session can still run, and settles the last batch if
     * its outcome is in doubt.
     *
     * @param remembered the last checkpoint whose batch is known to have succeeded in full; null on first use
     * @param refused the entities whose commands failed in the batch after that, if the caller saw the replies
     */
    TargetSession open(Collection<Destination> destinations, @Nullable Checkpoint remembered, Set<String> refused);

    /**
     * Finds the keys that an entity could have written and that {@code keep} does not want. Throws a problem of the kind
     * {@code PERMISSION} if the account may not look.
     *
     * @param found takes them a batch at a time; removing them is a session's job
     * @return the keys whose names fit, but whose values do not
     */
    SparedKeys findOrphans(Footprint footprint, Predicate<byte[]> keep, Consumer<List<byte[]>> found);

    /**
     * Throws a problem of the kind {@code NOT_SUPPORTED} if what the entity wrote cannot be compared with a table.
     *
     * @param scratch a folder for temporary files
     */
    Inspector inspect(Destination destination, RowShape shape, Path scratch);

    /**
     * What Redis has of one row now. The destination {@link Destination#isVerifiable}, and the shape has a key.
     *
     * @param wanted false if Redis should not have the row, of which only the key need then be known
     */
    List<StoredValue> lookUp(Destination destination, RowShape shape, Row row, boolean wanted);

    /**
     * Newest first. The list ends early once it holds a megabyte.
     *
     * @param after an entry's id; empty for no bound
     */
    List<StreamEntry> newestEntries(Destination stream, String after, int limit);

    /** Leaves out a stream that is not there, or that the account may not ask about. */
    List<GroupLag> groupLags(List<String> streams);

    /** Has the listener told, on the waiting thread, whenever a session that is opened later waits long for a reply. */
    void warnOfSilence(Consumer<Problem> listener);

    /** Whether rows may have reached Redis after the lease was lost, with nothing there to turn them away. */
    boolean mayHaveWrittenLate();

    /** Removes Millrace's own keys of this pipeline and agent. */
    void dropCheckpoint();

    /**
     * Whether anyone has touched the checkpoint within that time, as a running session does every second. False if there is
     * none, or if Redis does not say.
     */
    boolean wasCheckpointUsedWithin(Duration time);

    /** Also ends whatever call or session is under way on another thread. */
    @Override
    void close();
}
