package io.millrace.redis.checkpoint;

import io.millrace.redis.Checkpoint;
import io.millrace.redis.connection.Command;
import io.millrace.redis.connection.Reply;
import java.util.List;

/** Names one state of a checkpoint. A session starts from the sequence that it found, so the epoch decides first. */
public record Stamp(long epoch, long sequence) {
    /** Of a checkpoint that is not there. */
    public static final Stamp NONE = new Stamp(0, 0);

    public static Stamp of(Checkpoint checkpoint) {
        return new Stamp(checkpoint.epoch(), checkpoint.sequence());
    }

    public static Command question(String key) {
        return Command.of("HMGET", key, Stored.STAMP);
    }

    /** Reads the answer to {@link #question}. */
    public static Stamp of(Reply answer) {
        List<Reply> fields = answer.items();
        return fields.isEmpty() ? NONE : parse(fields.get(0).text());
    }

    static Stamp parse(String text) {
        int dot = text.indexOf('.');
        try {
            return dot < 0
                    ? NONE
                    : new Stamp(Long.parseLong(text.substring(0, dot)), Long.parseLong(text.substring(dot + 1)));
        } catch (NumberFormatException e) {
            return NONE;
        }
    }

    public boolean isBefore(Stamp other) {
        return epoch != other.epoch ? epoch < other.epoch : sequence < other.sequence;
    }

    @Override
    public String toString() {
        return epoch + "." + sequence;
    }
}
