package io.millrace.redis.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.redis.NoteCache;
import io.millrace.redis.connection.RedisCommand;
import io.millrace.redis.connection.Reply;
import io.millrace.redis.format.InternalKeys;
import io.millrace.redis.format.KeyPattern;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.data.redis.core.ScanOptions;

/** Reads and drops the hashes that hold the parts' row notes. */
record RowNoteStore(SessionContext context) {

    private static final int SCAN_COUNT = 1000;

    void read(NoteCache noteCache) {
        for (Map<String, List<byte[]>> unread = noteCache.takeUnread();
                !unread.isEmpty();
                unread = noteCache.takeUnread()) {
            read(List.copyOf(unread.entrySet()), noteCache);
        }
    }

    private void read(List<Map.Entry<String, List<byte[]>>> wanted, NoteCache noteCache) {
        List<Reply> replies = context.servers()
                .call(wanted.stream()
                        .map(hash -> RedisCommand.of("HMGET", hash.getKey()).withBytes(hash.getValue()))
                        .toList());
        for (int i = 0; i < wanted.size(); i++) {
            List<Reply> values =
                    context.servers().first().expect(replies.get(i)).items();
            for (int field = 0; field < values.size(); field++) {
                if (values.get(field) instanceof Reply.Text value) {
                    noteCache.learn(
                            wanted.get(i).getKey(), wanted.get(i).getValue().get(field), value.bytes());
                }
            }
        }
    }

    /** Drops the parts' notes. That comes before they leave the checkpoint, so that a crash leaves no notes behind. */
    void drop(Collection<String> partIds) {
        InternalKeys internalKeys = new InternalKeys(context.key());
        unlink(partIds.stream()
                .flatMap(
                        id -> Stream.of(internalKeys.places(id), internalKeys.keyConflicts(id), internalKeys.notes(id)))
                .map(key -> key.getBytes(UTF_8))
                .toList());
    }

    /** Drops every key that Millrace keeps beside the checkpoint: row notes, the marks of lists, and dead letters. */
    void dropAll() {
        List<byte[]> keys = new ArrayList<>();
        context.servers()
                .scan(
                        ScanOptions.scanOptions()
                                .match(KeyPattern.quoteGlob(context.key()) + ":*")
                                .count(SCAN_COUNT)
                                .build(),
                        keys::add);
        unlink(keys);
    }

    /** Ignores a denied {@code UNLINK}, since such an account has written none of these keys. */
    private void unlink(List<byte[]> keys) {
        context
                .servers()
                .call(keys.stream()
                        .map(key -> RedisCommand.onKey("UNLINK", key))
                        .toList())
                .stream()
                .filter(reply -> !reply.isDenied())
                .forEach(context.servers().first()::expect);
    }
}
