package io.millrace.model.problem;

/**
 * A failure as a user reads it, in the status, the log and an HTTP answer. Neither text ever holds a secret.
 *
 * @param message the cause
 * @param remedy what to do about it
 */
public record Problem(Code code, String message, String remedy) {

    public ProblemException exception() {
        return new ProblemException(this, null);
    }

    public ProblemException exception(Throwable cause) {
        return new ProblemException(this, cause);
    }

    @Override
    public String toString() {
        return message + " " + remedy;
    }

    /** The kind of failure: {@code errorType} in the status. */
    public enum Code {
        INVALID_INPUT,
        NOT_FOUND,
        CONFLICT,
        MAINTENANCE,
        NOT_SUPPORTED,
        UNKNOWN_HOST,
        UNREACHABLE,
        AUTHENTICATION,
        TLS,
        PERMISSION,
        SOURCE_SETUP,
        SOURCE_BUSY,
        SOURCE_TABLE,
        SOURCE_ERROR,
        ROW_TOO_LARGE,
        EXPRESSION,
        TARGET_SETUP,
        TARGET_FULL,
        TARGET_WRONG_TYPE,
        TARGET_LOST_DATA,
        TARGET_ERROR,
        HISTORY_LOST,
        JOURNAL,
        INTERNAL
    }
}
