package io.millrace.model.problem;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A failure as users are told of it: in a status, the log, or the answer to a request. It never holds a secret.
 *
 * @param message the cause
 * @param fix what to do about it, which each edge puts into its own words
 * @param field the input at fault, as a path of a pipeline document's keys such as {@code embed[0].on}; null if no
 *     single input is
 */
public record Problem(
        Code code, String message, Fix fix, @Nullable String field, Recovery recovery) {

    public Problem(Code code, String message, Fix fix) {
        this(code, message, fix, null, code.recovery);
    }

    public Problem(Code code, String message, String remedy) {
        this(code, message, Fix.of(remedy));
    }

    /** Reads a stored problem. One that an earlier release stored has only the first three properties. */
    @JsonCreator
    static Problem stored(
            Code code,
            String message,
            String remedy,
            @Nullable Fix fix,
            @Nullable String field,
            @Nullable Recovery recovery) {
        return new Problem(
                code,
                message,
                fix == null ? Fix.of(remedy) : fix,
                field,
                Objects.requireNonNullElse(recovery, code.recovery));
    }

    /** The fix in the words that suit a log or a file. It is stored too, for replicas of an earlier release. */
    @JsonProperty
    public String remedy() {
        return fix.toString();
    }

    /** Names the field at fault. If one is named already, it is taken to lie inside this one. */
    public Problem at(String path) {
        String inner = field == null ? "" : (field.startsWith("[") ? "" : ".") + field;
        return new Problem(code, message, fix, path + inner, recovery);
    }

    public Problem withMessage(String newMessage) {
        return new Problem(code, newMessage, fix, field, recovery);
    }

    public Problem withFix(Fix newFix) {
        return new Problem(code, message, newFix, field, recovery);
    }

    /** For a case in which Millrace waits, although it usually recovers from this kind of failure by itself. */
    public Problem needingOperator() {
        return new Problem(code, message, fix, field, Recovery.NEEDS_OPERATOR);
    }

    public ProblemException exception() {
        return new ProblemException(this, null);
    }

    public ProblemException exception(Throwable cause) {
        return new ProblemException(this, cause);
    }

    public String describe(Wording wording) {
        return message + " " + fix.describe(wording);
    }

    @Override
    public String toString() {
        return describe(Wording.PLAIN);
    }

    /** How a running pipeline gets over a problem. */
    public enum Recovery {
        /** The server cannot be reached, and Millrace connects again until it can. */
        RECONNECT,
        /** The server is there but did not do the work, and Millrace tries again. */
        RETRY,
        /** Changes or delivered data were lost, and Millrace replays or copies what is missing. */
        COPY_AGAIN,
        /** The problem stays until someone applies the fix. */
        NEEDS_OPERATOR
    }

    /** The kind of failure, which the API calls {@code errorType}, with its usual recovery. */
    public enum Code {
        INVALID_INPUT,
        NOT_FOUND,
        CONFLICT,
        MAINTENANCE,
        NOT_SUPPORTED,
        UNKNOWN_HOST(Recovery.RECONNECT),
        UNREACHABLE(Recovery.RECONNECT),
        AUTHENTICATION,
        TLS,
        PERMISSION,
        SOURCE_SETUP,
        SOURCE_BUSY(Recovery.RETRY),
        SOURCE_TABLE,
        SOURCE_ERROR(Recovery.RETRY),
        ROW_TOO_LARGE,
        EXPRESSION,
        TARGET_SETUP,
        TARGET_FULL,
        TARGET_WRONG_TYPE,
        TARGET_LOST_DATA(Recovery.COPY_AGAIN),
        TARGET_ERROR(Recovery.RETRY),
        HISTORY_LOST(Recovery.COPY_AGAIN),
        JOURNAL,
        INTERNAL(Recovery.RETRY);

        private final Recovery recovery;

        Code() {
            this(Recovery.NEEDS_OPERATOR);
        }

        Code(Recovery recovery) {
            this.recovery = recovery;
        }
    }
}
