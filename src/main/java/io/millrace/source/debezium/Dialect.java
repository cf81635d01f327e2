package io.millrace.source.debezium;

import io.millrace.model.change.Change;
import io.millrace.model.change.Position;
import io.millrace.model.problem.Problem;
import io.millrace.source.ChangeLog.Interest;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** What is particular to one database's log. */
public interface Dialect {
    /** Where the log ends now, as a position of that history. */
    Bookmark end(int history);

    /**
     * Whether the server still has all that follows the bookmark. It throws if it cannot tell, since a no costs a copy.
     *
     * @param read how far the log was read, if that is known
     */
    boolean continues(Bookmark from, @Nullable Position read);

    /** The connector's class, connection and modes. They must not let it take a snapshot or resume from now. */
    Map<String, String> properties();

    /** The connector's offset for the bookmark; its values are strings, numbers and booleans. */
    Map<String, ?> offset(Bookmark from);

    Decoder decoder(Bookmark from);

    /** What a failure of the engine means, in words that mention neither Debezium nor Kafka. */
    Problem describe(Throwable failure);

    /** Turns the records of one run of the engine into changes, on the thread that reads the log. */
    interface Decoder {
        /** Gives a change the same position on every replay. Heartbeats come here too. */
        void decode(SourceRecord record, Interest interest, Consumer<Change> changes);

        /** Every change up to here has been decoded. */
        Position position();

        /** The latest one at or before {@link #position()}. It is asked for about twice a second. */
        Bookmark bookmark();

        /** As {@link io.millrace.source.ChangeLog#levelAtMillis()}. */
        long levelAtMillis();

        /** Whether the server has ended this run, so that another must go on from the {@link #bookmark()}. */
        default boolean isSpent() {
            return false;
        }

        /** Any thread may call it. */
        default void close() {}
    }
}
