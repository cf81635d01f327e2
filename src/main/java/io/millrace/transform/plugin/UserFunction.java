package io.millrace.transform.plugin;

import java.util.List;

/**
 * A function for expressions, found by {@link java.util.ServiceLoader} in a jar of the plug-in folder. One instance
 * serves all threads, once for each row, so it should be quick and do no I/O.
 *
 * <p>The types are {@code String}, {@code Boolean}, {@code Long}, {@code BigDecimal}, {@code Double}, {@code byte[]},
 * {@code LocalDate}, {@code LocalTime}, {@code LocalDateTime}, {@code Instant} and {@code Duration}.
 */
public interface UserFunction {
    String name();

    List<Class<?>> parameterTypes();

    Class<?> resultType();

    /**
     * Computes the result. No argument is null: if one is NULL, the result is NULL and this method is not called.
     * Returning null gives NULL.
     */
    Object apply(List<Object> arguments);

    /** Returns false if the same arguments can give another result. */
    default boolean isRepeatable() {
        return true;
    }
}
