package io.millrace.redis.notes;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.redis.CommandBuffer;
import io.millrace.redis.CommandBuffer.Stage;
import io.millrace.redis.connection.RedisCommand;
import io.millrace.redis.connection.Reply;
import io.millrace.redis.format.Packing;
import java.util.ArrayList;
import java.util.List;

/**
 * One hash of row notes, as its only writer sees it. What it remembers holds once the commands that it has added have
 * run, so it must not outlive a batch that fails.
 *
 * <p>Format 1 kept all the notes in one real hash, the old hash. While that exists, a note in a bucket hides the one in
 * there, and a removal goes to both.
 */
final class SpreadHash {
    private static final byte[] HSET = "HSET".getBytes(UTF_8);
    private static final byte[] HDEL = "HDEL".getBytes(UTF_8);
    private static final int MIGRATED_PER_BATCH = 500;
    private static final int DELETED_PER_BATCH = 500;

    private final String partId;
    private final BucketReader redis;
    private Buckets buckets;
    private boolean hasOldHash;
    private boolean mayScanOldHash = true;
    private String oldHashCursor = "0";
    private int writtenSinceSplit;

    SpreadHash(String partId, BucketReader redis, Buckets buckets, boolean hasOldHash) {
        this.partId = partId;
        this.redis = redis;
        this.buckets = buckets;
        this.hasOldHash = hasOldHash;
    }

    NoteQuery query(List<byte[]> fields) {
        NoteQuery query = NoteQuery.inBuckets(buckets, fields);
        return hasOldHash ? query.orElse(NoteQuery.inOneHash(buckets.name(), fields)) : query;
    }

    /**
     * Forgets every note at once, however many there are. {@link #tidy} deletes their buckets later.
     *
     * @param coming the notes that the same batch writes afterwards
     */
    void clear(int coming, CommandBuffer out) {
        NoteCommands commands = new NoteCommands(partId, out);
        if (hasOldHash) {
            commands.add(NoteCommands.FILL, RedisCommand.of("UNLINK", buckets.name()));
        }
        buckets = buckets.withCount(Math.max(1, coming / BucketSplitter.NOTES_PER_BUCKET));
        for (int bucket = 0; bucket < buckets.count(); bucket++) {
            commands.add(NoteCommands.FILL, RedisCommand.onKey("DEL", buckets.key(bucket)));
        }
        hasOldHash = false;
        writtenSinceSplit = 0;
    }

    /**
     * Adds buckets if that many more notes call for them.
     *
     * @param beforeReading returns once Redis has every earlier batch
     */
    void makeRoom(int coming, Runnable beforeReading, CommandBuffer out) {
        writtenSinceSplit += coming;
        if (BucketSplitter.isDue(buckets, writtenSinceSplit)) {
            beforeReading.run();
            buckets =
                    new BucketSplitter(redis).split(buckets, writtenSinceSplit, coming, new NoteCommands(partId, out));
            writtenSinceSplit = 0;
        }
    }

    /** Every batch with notes writes the header, so that one which was deleted or evicted comes back. */
    void writeHeader(CommandBuffer out) {
        if (buckets.end() > 1) {
            new NoteCommands(partId, out).add(NoteCommands.HEADER, buckets.writeHeader());
        }
    }

    void set(byte[] field, byte[] value, Stage stage, CommandBuffer out) {
        byte[] packed = Packing.pack(field);
        new NoteCommands(partId, out)
                .add(stage, new RedisCommand(List.of(HSET, keyOf(packed), packed, Packing.pack(value))));
    }

    void remove(byte[] field, Stage stage, CommandBuffer out) {
        NoteCommands commands = new NoteCommands(partId, out);
        if (hasOldHash) {
            commands.add(stage, RedisCommand.of("HDEL", buckets.name()).withBytes(List.of(field)));
        }
        byte[] packed = Packing.pack(field);
        commands.add(stage, new RedisCommand(List.of(HDEL, keyOf(packed), packed)));
    }

    boolean needsTidying() {
        return buckets.end() > buckets.count() || (hasOldHash && mayScanOldHash);
    }

    /** Deletes some buckets of cleared notes, or moves some notes out of the old hash. It needs a batch of its own. */
    void tidy(CommandBuffer out) {
        NoteCommands commands = new NoteCommands(partId, out);
        if (buckets.end() > buckets.count()) {
            int end = Math.max(buckets.count(), buckets.end() - DELETED_PER_BATCH);
            for (int bucket = end; bucket < buckets.end(); bucket++) {
                commands.add(NoteCommands.FILL, RedisCommand.onKey("DEL", buckets.key(bucket)));
            }
            buckets = new Buckets(buckets.name(), buckets.count(), end);
            commands.add(NoteCommands.HEADER, buckets.writeHeader());
        } else {
            migrate(commands);
        }
    }

    private void migrate(NoteCommands commands) {
        Reply page = redis.servers()
                .call(List.of(
                        RedisCommand.of("HSCAN", buckets.name(), oldHashCursor, "COUNT", "" + MIGRATED_PER_BATCH)))
                .get(0);
        if (page.isDenied() || page.isWrongType()) {
            mayScanOldHash = false;
            return;
        }
        List<Reply> words = redis.servers().first().expect(page).items().get(1).items();
        boolean isFirstPage = oldHashCursor.equals("0");
        oldHashCursor = page.items().get(0).text();
        if (words.isEmpty()) {
            hasOldHash = !(isFirstPage && oldHashCursor.equals("0"));
            return;
        }
        List<byte[]> fields = new ArrayList<>();
        for (int at = 0; at < words.size(); at += 2) {
            fields.add(BucketReader.bytes(words.get(at)));
        }
        List<byte[]> newer = redis.run(NoteQuery.inBuckets(buckets, fields));
        makeRoom(fields.size(), () -> {}, commands.out());
        writeHeader(commands.out());
        for (int i = 0; i < fields.size(); i++) {
            if (newer.get(i).length == 0) {
                // The earlier stage makes a cluster write the note before it removes the old one.
                set(fields.get(i), BucketReader.bytes(words.get(2 * i + 1)), Stage.HOLDER_NOTE, commands.out());
            }
        }
        commands.add(Stage.NOTE, RedisCommand.of("HDEL", buckets.name()).withBytes(fields));
    }

    private byte[] keyOf(byte[] packedField) {
        return buckets.key(buckets.bucketOf(packedField));
    }
}
