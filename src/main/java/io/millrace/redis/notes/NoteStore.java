package io.millrace.redis.notes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterators;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.CommandBuffer.Stage;
import io.millrace.redis.NoteCache;
import io.millrace.redis.connection.RedisCommand;
import io.millrace.redis.connection.Reply;
import io.millrace.redis.connection.ServerConnections;
import io.millrace.redis.format.InternalKeys;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One session's access to the row notes of its parts. Copies encode their batches on other threads and ahead of time,
 * so a note gets its bucket only when its batch is sent.
 */
public final class NoteStore {
    private static final int DROPPED_PER_CALL = 1000;

    private final ServerConnections servers;
    private final InternalKeys internalKeys;
    private final boolean mayMove;
    private final Runnable awaitBatches;
    private final BucketReader redis;
    private final List<ByteBuffer> prefixes;
    private final Map<String, SpreadHash> hashes = new LinkedHashMap<>();

    /**
     * @param mayMove whether the account can move notes, which takes a transaction. Without that they stay where they
     *     are.
     * @param awaitBatches returns once every batch that was sent has succeeded
     */
    public NoteStore(ServerConnections servers, InternalKeys internalKeys, boolean mayMove, Runnable awaitBatches) {
        this.servers = servers;
        this.internalKeys = internalKeys;
        this.mayMove = mayMove;
        this.awaitBatches = awaitBatches;
        redis = new BucketReader(servers, (command, reply) -> servers.first().expect(reply));
        prefixes =
                names("").map(prefix -> ByteBuffer.wrap(prefix.getBytes(UTF_8))).toList();
    }

    /** Fills the cache. Every batch must have succeeded. */
    public void read(NoteCache noteCache) {
        for (Map<String, List<byte[]>> unread = noteCache.takeUnread();
                !unread.isEmpty();
                unread = noteCache.takeUnread()) {
            read(List.copyOf(unread.entrySet()), noteCache);
        }
    }

    private void read(List<Map.Entry<String, List<byte[]>>> wanted, NoteCache noteCache) {
        List<List<byte[]>> values = redis.run(wanted.stream()
                .map(fields -> query(fields.getKey(), fields.getValue()))
                .toList());
        for (int i = 0; i < wanted.size(); i++) {
            List<byte[]> fields = wanted.get(i).getValue();
            for (int field = 0; field < fields.size(); field++) {
                noteCache.learn(
                        wanted.get(i).getKey(), fields.get(field), values.get(i).get(field));
            }
        }
    }

    private NoteQuery query(String name, List<byte[]> fields) {
        return isSpread(ByteBuffer.wrap(name.getBytes(UTF_8)))
                ? hash(name).query(fields)
                : NoteQuery.inOneHash(name, fields);
    }

    /** Returns the commands with each note addressed to its bucket, after those that add the buckets which are due. */
    public CommandBuffer addressed(CommandBuffer commands) {
        Map<ByteBuffer, Writes> byName = writesIn(commands);
        if (byName.isEmpty()) {
            return commands;
        }
        CommandBuffer out = new CommandBuffer(commands.byteSize() + commands.byteSize() / 8);
        byName.values().forEach(writes -> prepare(writes, out));
        for (int command = 0; command < commands.count(); command++) {
            ByteBuffer key = commands.key(command);
            Writes writes = isSpread(key) ? byName.get(key) : null;
            if (writes == null) {
                copy(commands, command, out);
            } else if (command > writes.clearedAt) {
                address(commands, command, writes.hash, out);
            }
        }
        return out;
    }

    private Map<ByteBuffer, Writes> writesIn(CommandBuffer commands) {
        Map<ByteBuffer, Writes> byName = new HashMap<>();
        for (int command = 0; command < commands.count(); command++) {
            ByteBuffer key = commands.key(command);
            if (isSpread(key)) {
                Writes writes = byName.computeIfAbsent(
                        key, name -> new Writes(hash(new String(CommandBuffer.bytes(name), UTF_8))));
                String name = commands.name(command);
                if (name.equals("UNLINK")) {
                    writes.clearedAt = command;
                    writes.notes = 0;
                } else if (name.equals("HSET")) {
                    writes.notes++;
                }
            }
        }
        return byName;
    }

    private void prepare(Writes writes, CommandBuffer out) {
        if (writes.clearedAt >= 0) {
            writes.hash.clear(mayMove ? writes.notes : 0, out);
        } else if (mayMove) {
            writes.hash.makeRoom(writes.notes, awaitBatches, out);
        }
        writes.hash.writeHeader(out);
    }

    private static void address(CommandBuffer commands, int command, SpreadHash hash, CommandBuffer out) {
        // A sweep removes notes among the rows, which is too early: a split in this batch would bring them back.
        Stage stage = commands.stage(command) == Stage.NOTE ? Stage.NOTE : Stage.HOLDER_NOTE;
        List<ByteBuffer> words = commands.words(command);
        byte[] field = CommandBuffer.bytes(words.get(2));
        if (words.size() == 3) {
            hash.remove(field, stage, out);
        } else {
            hash.set(field, CommandBuffer.bytes(words.get(3)), stage, out);
        }
    }

    private static void copy(CommandBuffer commands, int command, CommandBuffer out) {
        Stage stage = commands.stage(command);
        if (stage == Stage.PUSH) {
            out.setPushOrder(commands.pushOrder(command));
        }
        ByteBuffer wire = commands.slice(command, command + 1);
        out.begin(commands.partId(command), stage)
                .append(wire.array(), wire.arrayOffset() + wire.position(), wire.remaining());
    }

    /** Looks for notes of those parts that need {@link #tidy}, so that a part without changes is migrated too. */
    public void inspect(Collection<String> partIds) {
        if (mayMove) {
            load(partIds.stream().flatMap(this::names).toList());
        }
    }

    /**
     * Returns the next small batch that migrates notes of format 1 or deletes cleared ones, which may have no command.
     * It is empty if nothing is left to do. Every earlier batch must have succeeded, and this one must be sent next.
     */
    public Optional<CommandBuffer> tidy() {
        return hashes.values().stream()
                .filter(hash -> mayMove && hash.needsTidying())
                .findFirst()
                .map(hash -> {
                    CommandBuffer out = new CommandBuffer(4096);
                    hash.tidy(out);
                    return out;
                });
    }

    /** Drops the parts' notes. That comes before they leave the checkpoint, so that a crash leaves no notes behind. */
    public void drop(Collection<String> partIds) {
        List<String> names = partIds.stream().flatMap(this::names).toList();
        names.forEach(hashes::remove);
        List<Reply> headers = call(names.stream().map(Buckets::readHeader).toList());
        for (int i = 0; i < names.size(); i++) {
            Buckets buckets = Buckets.parse(names.get(i), headers.get(i));
            Iterators.partition(
                            IntStream.range(1, buckets.end())
                                    .mapToObj(bucket -> RedisCommand.onKey("DEL", buckets.key(bucket)))
                                    .iterator(),
                            DROPPED_PER_CALL)
                    .forEachRemaining(this::call);
        }
        // The headers go last, because only they lead to the further buckets.
        call(Stream.concat(
                        partIds.stream().map(id -> RedisCommand.of("UNLINK", internalKeys.keyConflicts(id))),
                        names.stream()
                                .map(Buckets::initial)
                                .flatMap(last -> Stream.of(
                                        RedisCommand.of("UNLINK", last.name()),
                                        RedisCommand.onKey("DEL", last.key(0)),
                                        last.writeHeader())))
                .toList());
    }

    private SpreadHash hash(String name) {
        if (!hashes.containsKey(name)) {
            awaitBatches.run();
            load(List.of(name));
        }
        return requireNonNull(hashes.get(name));
    }

    private void load(List<String> names) {
        List<String> unknown =
                names.stream().filter(name -> !hashes.containsKey(name)).toList();
        List<Reply> replies = call(unknown.stream()
                .flatMap(name -> Stream.of(Buckets.readHeader(name), RedisCommand.of("EXISTS", name)))
                .toList());
        for (int i = 0; i < unknown.size(); i++) {
            String name = unknown.get(i);
            Reply exists = replies.get(2 * i + 1);
            hashes.put(
                    name,
                    new SpreadHash(
                            internalKeys.partOfNotes(name),
                            redis,
                            Buckets.parse(name, replies.get(2 * i)),
                            exists.isDenied() || exists.number() > 0));
        }
    }

    /**
     * Lets a denial pass. An account without these keys has no notes, and its first write of one names the part at
     * fault.
     */
    private List<Reply> call(List<RedisCommand> commands) {
        List<Reply> replies = servers.call(commands);
        replies.stream().filter(reply -> !reply.isDenied()).forEach(servers.first()::expect);
        return replies;
    }

    private Stream<String> names(String partId) {
        return Stream.of(internalKeys.places(partId), internalKeys.notes(partId));
    }

    private boolean isSpread(ByteBuffer key) {
        for (ByteBuffer prefix : prefixes) {
            if (key.mismatch(prefix) == prefix.remaining()) {
                return true;
            }
        }
        return false;
    }

    /** What one batch does to one hash. */
    private static final class Writes {
        private final SpreadHash hash;

        /** The index of the last command that clears the hash, which makes those before it void. */
        private int clearedAt = -1;

        private int notes;

        Writes(SpreadHash hash) {
            this.hash = hash;
        }
    }
}
