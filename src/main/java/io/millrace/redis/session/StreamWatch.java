package io.millrace.redis.session;

import io.millrace.model.problem.Problem;
import io.millrace.redis.Batch;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.Progress;
import io.millrace.redis.TargetSession.LostStream;
import io.millrace.redis.access.AccessCheck;
import io.millrace.redis.checkpoint.StreamState;
import io.millrace.redis.connection.HashSlots;
import io.millrace.redis.connection.Read;
import io.millrace.redis.connection.RedisCommand;
import io.millrace.redis.connection.Reply;
import io.millrace.redis.connection.ServerConnections;
import io.millrace.redis.format.InternalKeys;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Notices that a stream was deleted, also where a new one has taken its key. The checkpoint cannot show that.
 *
 * <p>Each entity that has entries in a stream has a note in Redis of how far that stream had grown. The note is written
 * after the entries and in their slot, so a Redis that goes back in time never has a note without them. It speaks for one
 * copy, and so a loss stays noted until the entity is copied again.
 *
 * <p>The methods that ask Redis must not be called while a batch is in flight.
 */
final class StreamWatch {
    /** An answer holds two whole entries, so only so many are asked for at once. */
    private static final int STREAMS_PER_PIPELINE = 32;

    private final SessionContext context;
    private final ServerConnections servers;
    private final BatchWriter writer;
    private final Map<String, Stream> byPart = new HashMap<>();
    private final Map<String, Stream> byKey = new HashMap<>();

    /** Those that have got an entity's first entries since they were last looked at. */
    private final Set<Stream> unnoted = new HashSet<>();

    /** An account that keeps no checkpoint in Redis keeps no notes there either, and has no stream watched. */
    StreamWatch(SessionContext context, BatchWriter writer) {
        this.context = context;
        this.servers = context.servers();
        this.writer = writer;
        if (context.access().isExactlyOnce()) {
            context.streams().forEach((id, key) -> byPart.put(id, byKey.computeIfAbsent(key, Stream::new)));
            readNotes();
            refresh(List.copyOf(byKey.values()));
            adoptUnnoted();
        }
    }

    /** The entities whose first entries under their copy are in that batch. */
    Set<String> beginning(Batch batch) {
        return byPart.isEmpty()
                ? Set.of()
                : batch.fallback().keySet().stream()
                        .filter(id -> byPart.containsKey(id) && !streamOf(id).has(id, batch.copyId(id)))
                        .collect(Collectors.toSet());
    }

    /**
     * Looks at their streams before they write, so that an earlier deletion does not count against them.
     *
     * @return by entity id, the refusal of each whose key is of another type
     */
    Map<String, Problem> begin(Set<String> partIds) {
        Set<Stream> foreign =
                refresh(partIds.stream().map(this::streamOf).distinct().toList());
        return partIds.stream()
                .filter(id -> foreign.contains(streamOf(id)))
                .collect(Collectors.toMap(id -> id, id -> AccessCheck.foreignKey(streamOf(id).key, "stream")));
    }

    /** Counts the entries of a batch that has been sent. If it fails, the session ends, and the count with it. */
    @SuppressWarnings("ReferenceEquality") // An encoder names its entity by one instance, and this runs for each entry.
    void count(Batch batch, Set<String> beginning) {
        CommandBuffer commands = batch.commands();
        String partId = "";
        Stream stream = null;
        for (int command = 0; command < commands.count() && !byPart.isEmpty(); command++) {
            if (commands.stage(command) == CommandBuffer.Stage.DEAD_LETTER) {
                continue;
            }
            if (commands.partId(command) != partId) {
                partId = commands.partId(command);
                stream = byPart.get(partId);
                if (stream != null && beginning.contains(partId)) {
                    join(stream, partId, batch.copyId(partId));
                }
            }
            if (stream != null) {
                stream.sent++;
            }
        }
    }

    boolean isUnsettled() {
        return !unnoted.isEmpty();
    }

    /** Stores the first notes at once, since the process may end before the next check. */
    void settle() {
        refresh(List.copyOf(unnoted));
    }

    /** An idle stream costs only the question of its length, for as long as that stays the same. */
    void check() {
        List<Stream> watched = byKey.values().stream()
                .filter(stream -> stream.notes.values().stream().anyMatch(note -> !note.lost))
                .toList();
        List<Read.Result<Long>> lengths = servers.read(
                watched.stream().map(stream -> Read.streamLength(stream.key)).toList());
        List<Stream> changed = new ArrayList<>();
        for (int i = 0; i < watched.size(); i++) {
            Stream stream = watched.get(i);
            long length = lengths.get(i).value().orElse(0L);
            if (stream.sent > 0 || length == 0 || length != stream.seen.length()) {
                changed.add(stream);
            }
        }
        refresh(changed);
    }

    /** By entity id. */
    Map<String, LostStream> losses() {
        Map<String, LostStream> losses = new HashMap<>();
        for (Stream stream : byKey.values()) {
            stream.notes.forEach((id, note) -> {
                if (note.lost) {
                    losses.put(id, new LostStream(stream.key, note.copyId));
                }
            });
        }
        return losses;
    }

    private void readNotes() {
        List<String> hashes =
                byKey.values().stream().map(this::hashOf).distinct().toList();
        List<Read.Result<Map<String, String>>> stored =
                servers.read(hashes.stream().map(Read::textHash).toList());
        List<RedisCommand> removals = new ArrayList<>();
        for (int i = 0; i < hashes.size(); i++) {
            for (Map.Entry<String, String> field :
                    stored.get(i).checked().orElseThrow().entrySet()) {
                String partId = field.getKey();
                Stream stream = byPart.get(partId);
                Progress progress = writer.checkpoint().parts().get(partId);
                Note note = stream == null ? null : Note.parse(field.getValue(), stream.key);
                if (stream != null && note != null && progress != null && progress.copyId() == note.copyId) {
                    stream.notes.put(partId, note);
                } else {
                    removals.add(RedisCommand.of("HDEL", hashes.get(i), partId));
                }
            }
        }
        servers.callOrThrow(removals);
    }

    /** An earlier release kept no notes, and a process may end just before it writes one. Such streams count from now. */
    private void adoptUnnoted() {
        writer.checkpoint().parts().forEach((id, progress) -> {
            Stream stream = byPart.get(id);
            if (stream != null && stream.seen.added() > 0) {
                join(stream, id, progress.copyId());
            }
        });
        settle();
    }

    private void join(Stream stream, String partId, long copyId) {
        if (!stream.has(partId, copyId)) {
            stream.notes.put(partId, new Note(copyId, 0, StreamState.ABSENT.lastId(), false));
            unnoted.add(stream);
        }
    }

    /** Returns those whose key is of another type. */
    private Set<Stream> refresh(List<Stream> streams) {
        Set<Stream> foreign = new HashSet<>();
        for (int from = 0; from < streams.size(); from += STREAMS_PER_PIPELINE) {
            List<Stream> some = streams.subList(from, Math.min(streams.size(), from + STREAMS_PER_PIPELINE));
            List<Read.Result<StreamState>> states = servers.read(
                    some.stream().map(stream -> StreamState.read(stream.key)).toList());
            List<RedisCommand> writes = new ArrayList<>();
            for (int i = 0; i < some.size(); i++) {
                Reply answer = states.get(i).status();
                if (answer.isWrongType()) {
                    foreign.add(some.get(i));
                }
                if (answer.isWrongType() || answer.failedWith("ERR no such key")) {
                    compare(some.get(i), StreamState.ABSENT, writes);
                } else if (!answer.isDenied()) {
                    compare(some.get(i), states.get(i).checked().orElseThrow(), writes);
                }
                unnoted.remove(some.get(i));
            }
            servers.callOrThrow(writes);
        }
        return foreign;
    }

    private void compare(Stream stream, StreamState now, Collection<RedisCommand> writes) {
        boolean intact = now.continues(stream.seen.added(), stream.seen.lastId(), stream.sent);
        if (!intact && servers.isCluster()) {
            // The answer may come from a replica that has just taken over. A replay mends that, and this throws for it.
            writer.check();
        }
        // What other writers add is not worth a write of the notes each second.
        boolean due = stream.sent > 0 || unnoted.contains(stream);
        stream.notes.replaceAll((partId, note) -> {
            boolean lost = !intact || !now.continues(note.added, note.lastId, 0);
            if (note.lost || !(lost || due)) {
                return note;
            }
            Note next = new Note(note.copyId, now.added(), now.lastId(), lost);
            writes.add(RedisCommand.of("HSET", hashOf(stream), partId, next.format(stream.key)));
            return next;
        });
        stream.seen = now;
        stream.sent = 0;
    }

    private String hashOf(Stream stream) {
        String hash = new InternalKeys(context.key()).streams();
        return servers.isCluster() ? HashSlots.keyIn(HashSlots.of(stream.key), hash) : hash;
    }

    private Stream streamOf(String partId) {
        return Objects.requireNonNull(byPart.get(partId));
    }

    private static final class Stream {
        private final String key;

        /** By the ids of the entities that have entries in it. */
        private final Map<String, Note> notes = new HashMap<>();

        private StreamState seen = StreamState.ABSENT;

        /** The entries that it was given after it was seen. */
        private long sent;

        Stream(String key) {
            this.key = key;
        }

        boolean has(String partId, long copyId) {
            Note note = notes.get(partId);
            return note != null && note.copyId == copyId;
        }
    }

    private record Note(long copyId, long added, String lastId, boolean lost) {
        /** The first word is the format's version. */
        String format(String stream) {
            return "1 " + copyId + " " + added + " " + lastId + " " + (lost ? "lost" : "kept") + " " + stream;
        }

        /** Null if it speaks of another stream, which the entity has since given up. */
        static @Nullable Note parse(String text, String stream) {
            String[] words = text.split(" ", 6);
            return text.matches("(?s)1 -?[0-9]+ [0-9]+ [0-9]+-[0-9]+ (lost|kept) .*") && words[5].equals(stream)
                    ? new Note(Long.parseLong(words[1]), Long.parseLong(words[2]), words[3], words[4].equals("lost"))
                    : null;
        }
    }
}
