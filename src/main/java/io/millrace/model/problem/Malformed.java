package io.millrace.model.problem;

import java.nio.BufferUnderflowException;

/**
 * Bytes that do not follow their format. The decoders leave most checks of bounds to the JVM, which makes them anyway, and put
 * its exceptions into words here.
 */
public final class Malformed {
    private Malformed() {}

    /** Whether that is how a decoder fails on a length, an offset or a tag that cannot be right. */
    public static boolean explains(RuntimeException failure) {
        return failure instanceof IndexOutOfBoundsException
                || failure instanceof BufferUnderflowException
                || failure instanceof NegativeArraySizeException
                || failure instanceof IllegalArgumentException;
    }

    /**
     * The problem of a source that sent such bytes, or the failure itself if it is of another kind.
     *
     * @param what such as "a binlog event"
     */
    public static RuntimeException fromSource(String what, RuntimeException failure) {
        return explains(failure)
                ? new Problem(
                                Problem.Code.SOURCE_ERROR,
                                "The source sent " + what + " that does not follow its format.",
                                "Millrace tries again. If this repeats, check the server's disk and any proxy between,"
                                        + " and report it with the server's version.")
                        .exception(failure)
                : failure;
    }
}
