package io.millrace.util;

import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Searches an exception's chain of causes. Drivers often wrap the exception that tells the real cause several times.
 */
public final class Causes {
    private Causes() {}

    /** Returns the failure itself, and then its causes from the outermost to the innermost. */
    public static Stream<Throwable> of(@Nullable Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause);
    }

    public static <T extends Throwable> Optional<T> find(@Nullable Throwable failure, Class<T> type) {
        return of(failure).filter(type::isInstance).map(type::cast).findFirst();
    }

    public static boolean include(@Nullable Throwable failure, Class<? extends Throwable> type) {
        return of(failure).anyMatch(type::isInstance);
    }
}
