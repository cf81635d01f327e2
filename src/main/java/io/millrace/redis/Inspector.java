package io.millrace.redis;

import io.millrace.model.change.Row;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads back what Redis has of one entity, on one thread. It knows nothing of changes in flight, and writes nothing. */
public interface Inspector extends AutoCloseable {
    /** Writes as delivery would; its places are those that the other methods speak of. */
    Encoder encoder();

    /** The rows that Redis does not have as they are. */
    List<Difference> compare(List<Row> rows);

    /** Finds the entity's places that {@code keep} does not want. One may come twice. */
    SparedKeys findExtras(Predicate<byte[]> keep, Consumer<List<byte[]>> found);

    @Override
    void close();

    /**
     * @param place where the row is missing or stale
     * @param repair adds the commands that put it right; null where no command may
     */
    record Difference(
            Row row, byte[] place, Kind kind, @Nullable Consumer<CommandBuffer> repair) {}

    enum Kind {
        MISSING,
        STALE,
        /** The key holds another type, and is not the entity's to remove. */
        WRONG_TYPE,
        /** It is not there, but may have expired or been evicted. */
        ABSENT
    }
}
