package io.millrace.redis.layout;

import io.millrace.model.change.Change;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.redis.Destination;
import io.millrace.redis.Encoder;
import io.millrace.redis.NoteCipher;
import io.millrace.redis.StaleFields;
import io.millrace.redis.TargetSession.DeadLetters;
import io.millrace.redis.format.InternalKeys;
import java.time.Clock;

/** Creates the encoders of one target. */
public record Encoders(InternalKeys internalKeys, NoteCipher cipher, Clock clock) {

    /**
     * Returns an encoder for previews and comparisons, whose commands are not meant for Redis. Those on keys that start
     * with {@link InternalKeys#PREFIX} are Millrace's own.
     */
    public static Encoder offline(Destination destination, RowShape shape) {
        return new Encoders(
                        new InternalKeys(InternalKeys.checkpoint("pipeline", "agent")),
                        NoteCipher.OFFLINE,
                        Clock.systemUTC())
                .of(destination, shape, StaleFields.NONE, true);
    }

    /** @param mayRemoveFields whether the account has {@code HDEL} */
    public Encoder of(Destination destination, RowShape shape, StaleFields staleFields, boolean mayRemoveFields) {
        if (!destination.outputs().isEmpty()) {
            return switch (destination.role()) {
                case MIRROR -> new MirrorEncoder(destination, shape, staleFields, internalKeys, cipher);
                case APPEND -> new AppendEncoder(destination, shape);
                case INVALIDATE -> new InvalidateEncoder(destination, shape);
            };
        }
        return destination.isStream()
                ? new StreamEncoder(destination, shape, clock)
                : new HashEncoder(destination, shape, staleFields, mayRemoveFields);
    }

    public DeadLetters deadLetters(Destination destination, RowShape shape) {
        return new DeadLetterWriter(destination, shape, internalKeys);
    }

    /** Returns a row with the old key of an update that changes it. The log may leave out the unchanged key columns. */
    static Row oldKey(Change update, RowShape shape) {
        Row before = update.before();
        return shape.keys().stream().anyMatch(key -> before.isUnchanged(key.cell()))
                ? before.filledFrom(update.after())
                : before;
    }
}
