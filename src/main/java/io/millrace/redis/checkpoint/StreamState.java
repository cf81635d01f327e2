package io.millrace.redis.checkpoint;

import io.millrace.redis.connection.Read;
import java.util.Comparator;
import java.util.Objects;

/**
 * The facts that tell a stream from a new one under the same key. Neither trimming nor {@code XDEL} lowers the number
 * of entries that were ever added to a stream.
 *
 * @param added that number, or {@link Long#MAX_VALUE} on a server that does not count them
 * @param firstId empty if the stream has no entry
 */
public record StreamState(long added, long length, String firstId, String lastId) {
    public static final StreamState ABSENT = new StreamState(0, 0, "", "0-0");

    private static final Comparator<String> ID_ORDER = Comparator.<String, Long>comparing(
                    id -> Long.parseUnsignedLong(id.substring(0, id.indexOf('-'))), Long::compareUnsigned)
            .thenComparing(id -> Long.parseUnsignedLong(id.substring(id.indexOf('-') + 1)), Long::compareUnsigned);

    public static Read<StreamState> read(String stream) {
        return Read.streamInfo(stream)
                .map(info -> new StreamState(
                        info.getRaw().get("entries-added") instanceof Long added ? added : Long.MAX_VALUE,
                        info.streamLength(),
                        Objects.requireNonNullElse(info.firstEntryId(), ""),
                        info.lastGeneratedId()));
    }

    /** Whether the server says that no entry has ever been removed. */
    public boolean isComplete() {
        return added == length;
    }

    /** Whether the server says that entries have been removed. One that does not count them says neither. */
    public boolean wasTrimmed() {
        return added != Long.MAX_VALUE && added > length;
    }

    /**
     * Whether this can be the same stream that had received {@code addedThen} entries, up to that id.
     *
     * @param since how many entries are known to have been added later
     */
    public boolean continues(long addedThen, String lastIdThen, long since) {
        if (added == Long.MAX_VALUE || addedThen == Long.MAX_VALUE) {
            return !equals(ABSENT);
        }
        // A new stream may have caught up with the count, but then it lacks the old entries without having trimmed
        // them.
        boolean lacksOldEntries = firstId.isEmpty() || ID_ORDER.compare(firstId, lastIdThen) > 0;
        return added - since >= addedThen && (!lacksOldEntries || added - length >= addedThen);
    }
}
