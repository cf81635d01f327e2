package io.millrace.redis.layout;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The bytes of a value that many entries in a row share, such as the millisecond or the transaction. */
final class LastEncoded<T> {
    private final Function<T, byte[]> encoder;
    private @Nullable T value;
    private byte[] bytes = new byte[0];

    LastEncoded(Function<T, byte[]> encoder) {
        this.encoder = encoder;
    }

    byte[] of(T next) {
        if (!next.equals(value)) {
            value = next;
            bytes = encoder.apply(next);
        }
        return bytes;
    }
}
