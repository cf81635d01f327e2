package io.millrace.redis.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.redis.CommandBuffer;
import io.millrace.redis.checkpoint.StoredCheckpoint.UnconfirmedBatch;
import io.millrace.redis.checkpoint.StreamState;
import io.millrace.redis.connection.Read;
import io.millrace.redis.connection.ServerConnections;
import io.millrace.redis.connection.StreamPages;
import io.millrace.redis.format.Resp;
import io.millrace.util.Bytes;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.zip.CRC32C;

/**
 * Recognises a batch in a stream by a checksum of its last entry. It is not enough that the key is a stream, since the
 * stream may have replaced the key of another type on which the batch failed.
 */
final class LastEntries {
    private static final ByteBuffer NEXT_ID = ByteBuffer.wrap("$1\r\n*\r\n".getBytes(UTF_8));

    /** A longer stream is not searched, since it cannot be one that somebody has only just created. */
    private static final int MAX_SEARCHED = 10_000;

    private LastEntries() {}

    /** Returns the checksum of each part's last entry, by part id, for those parts that have entries in the batch. */
    static Map<String, Long> checksums(CommandBuffer commands, Set<String> partIds) {
        Map<String, Long> checksums = new HashMap<>();
        for (int command = commands.count() - 1; command >= 0 && checksums.size() < partIds.size(); command--) {
            String id = commands.partId(command);
            if (partIds.contains(id)
                    && !checksums.containsKey(id)
                    && commands.stage(command) != CommandBuffer.Stage.DEAD_LETTER) {
                checksums.put(id, checksum(commands, command));
            }
        }
        return checksums;
    }

    /**
     * Returns true only if it is certain: the stream has never lost an entry, and the batch's last entry is not in it.
     */
    static boolean neverReached(ServerConnections servers, UnconfirmedBatch unconfirmed) {
        if (unconfirmed.lastEntry() == UnconfirmedBatch.NO_ENTRY) {
            return false;
        }
        Read<StreamState> state = StreamState.read(unconfirmed.stream());
        StreamState before = servers.read(state).value().orElse(null);
        if (before == null || !before.isComplete() || before.length() > MAX_SEARCHED) {
            return false;
        }
        // After an error the search ends early, and so proves nothing.
        StreamPages pages = new StreamPages(
                unconfirmed.stream(), page -> servers.read(page).value().orElse(List.of()));
        Predicate<StreamPages.Entry> isOther = entry -> checksum(entry) != unconfirmed.lastEntry();
        return pages.newestFirst("").limit(1).allMatch(isOther)
                && pages.oldestFirst().limit(before.length()).takeWhile(isOther).count() == before.length()
                // A consumer may have deleted the entry during the search.
                && servers.read(state).value().filter(StreamState::isComplete).isPresent();
    }

    /** Returns the checksum of the fields and values that follow the id in an {@code XADD}. */
    private static long checksum(CommandBuffer commands, int command) {
        ByteBuffer wire = commands.slice(command, command + 1);
        int width = NEXT_ID.remaining();
        for (int at = commands.key(command).limit(); at + width <= wire.limit(); at++) {
            if (wire.slice(at, width).equals(NEXT_ID)) {
                return checksum(wire.position(at + width));
            }
        }
        return UnconfirmedBatch.NO_ENTRY;
    }

    private static long checksum(StreamPages.Entry entry) {
        Bytes wire = new Bytes(256);
        entry.fields().forEach((field, value) -> {
            Resp.bulk(wire, field);
            Resp.bulk(wire, value);
        });
        return checksum(ByteBuffer.wrap(wire.array(), 0, wire.size()));
    }

    private static long checksum(ByteBuffer fields) {
        CRC32C checksum = new CRC32C();
        checksum.update(fields);
        return checksum.getValue();
    }
}
