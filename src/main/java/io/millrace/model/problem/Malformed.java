package io.millrace.model.problem;

import java.nio.BufferUnderflowException;

/**
 * Recognises a decoder's failure on malformed bytes. The decoders leave most bounds checks to the JVM, which makes them
 * anyway, and this class turns its exceptions into a problem.
 */
public final class Malformed {
    private Malformed() {}

    /** Whether a decoder throws this kind of exception on a wrong length, offset or tag. */
    public static boolean explains(RuntimeException failure) {
        return failure instanceof IndexOutOfBoundsException
                || failure instanceof BufferUnderflowException
                || failure instanceof NegativeArraySizeException
                || failure instanceof IllegalArgumentException;
    }

    /**
     * Returns the problem of a source that sent malformed bytes, or the failure itself if it is of another kind.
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
