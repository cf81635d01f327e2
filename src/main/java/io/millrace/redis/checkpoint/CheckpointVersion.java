package io.millrace.redis.checkpoint;

import io.millrace.redis.Checkpoint;
import io.millrace.redis.connection.RedisCommand;
import io.millrace.redis.connection.Reply;
import java.util.List;

/**
 * Identifies one state of a checkpoint. The epoch is compared first, because a new session goes on from the sequence
 * that it found.
 */
public record CheckpointVersion(long epoch, long sequence) {
    /** The version of a checkpoint that does not exist. */
    public static final CheckpointVersion NONE = new CheckpointVersion(0, 0);

    public static CheckpointVersion of(Checkpoint checkpoint) {
        return new CheckpointVersion(checkpoint.epoch(), checkpoint.sequence());
    }

    public static RedisCommand readCommand(String key) {
        return RedisCommand.of("HMGET", key, StoredCheckpoint.VERSION);
    }

    /** Parses the reply to {@link #readCommand}. */
    public static CheckpointVersion of(Reply reply) {
        List<Reply> fields = reply.items();
        return fields.isEmpty() ? NONE : parse(fields.get(0).text());
    }

    static CheckpointVersion parse(String text) {
        int dot = text.indexOf('.');
        try {
            return dot < 0
                    ? NONE
                    : new CheckpointVersion(
                            Long.parseLong(text.substring(0, dot)), Long.parseLong(text.substring(dot + 1)));
        } catch (NumberFormatException e) {
            return NONE;
        }
    }

    public boolean isBefore(CheckpointVersion other) {
        return epoch != other.epoch ? epoch < other.epoch : sequence < other.sequence;
    }

    @Override
    public String toString() {
        return epoch + "." + sequence;
    }
}
