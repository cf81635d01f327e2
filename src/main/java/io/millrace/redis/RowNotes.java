package io.millrace.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.redis.format.Place;
import io.millrace.redis.format.Resp;
import io.millrace.util.Bytes;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * What an entity keeps in Redis about its rows, because the log will not say it again: a small value for each id, as the
 * fields of a hash that goes with the entity's progress. Any thread may use it.
 */
public final class RowNotes {

    private static final byte[] HSET = Resp.words("HSET");

    private final String partId;
    private final String hash;
    private final byte[] opening;
    private final byte[] topic;
    private final @Nullable NoteCipher cipher;

    /** @param topic tells one kind of note from the others, and names the version of its format; without a colon */
    public RowNotes(String hash, String partId, String topic) {
        this(hash, partId, topic, null);
    }

    /** @param cipher hides the ids and the values; null to store them as they are */
    public RowNotes(String hash, String partId, String topic, @Nullable NoteCipher cipher) {
        this.cipher = cipher;
        this.partId = partId;
        this.hash = hash;
        this.opening = Resp.words(hash);
        this.topic = (topic + ":").getBytes(UTF_8);
    }

    /** Has the next {@link TargetSession#readNotes} read it. */
    public void want(byte[] id, NoteCache noteCache) {
        noteCache.want(hash, field(id));
    }

    /** Of an id that was wanted; empty if there is no note. */
    public byte[] get(byte[] id, NoteCache noteCache) {
        byte[] stored = noteCache.get(hash, field(id));
        return cipher == null ? stored : cipher.open(stored);
    }

    /** In a cluster it runs after the rest of its batch, so that a batch which is repeated still finds the old note. */
    public void set(byte[] id, byte[] note, CommandBuffer out) {
        byte[] value = cipher == null ? note : cipher.seal(note);
        byte[] field = field(id);
        Bytes wire = Resp.array(out.begin(partId, CommandBuffer.Stage.NOTE), 4)
                .append(HSET)
                .append(opening);
        Resp.bulk(wire, field);
        Resp.bulk(wire, value);
        out.noteCache().learn(hash, field, value);
    }

    public void remove(byte[] id, CommandBuffer out) {
        Place place = place(id);
        place.remove(out.begin(partId, CommandBuffer.Stage.NOTE));
        out.noteCache().learn(hash, place.member(), new byte[0]);
    }

    /** Removes the whole hash, with the notes of every topic. The batch must not also read any. */
    public void clear(CommandBuffer out) {
        Resp.array(out.begin(partId, CommandBuffer.Stage.NOTE), 2)
                .append(Resp.words("UNLINK"))
                .append(opening);
    }

    public Place place(byte[] id) {
        return new Place(Place.Kind.FIELD, hash.getBytes(UTF_8), field(id));
    }

    private byte[] field(byte[] plainId) {
        byte[] id = cipher == null ? plainId : cipher.digest(plainId);
        byte[] field = Arrays.copyOf(topic, topic.length + id.length);
        System.arraycopy(id, 0, field, topic.length, id.length);
        return field;
    }
}
