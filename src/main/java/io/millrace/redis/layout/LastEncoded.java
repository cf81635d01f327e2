package io.millrace.redis.layout;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Caches the encoded bytes of a value that many consecutive entries share, such as the time or the transaction. */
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
