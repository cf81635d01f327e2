package io.millrace.security;

import io.millrace.model.problem.Problem;
import java.time.Duration;

/** The caller has to wait before trying another password. */
public final class TooManyLoginsException extends RuntimeException {
    private final long seconds;

    TooManyLoginsException(Duration wait) {
        this.seconds = wait.toSeconds() + 1;
    }

    public Problem problem() {
        return new Problem(
                Problem.Code.AUTHENTICATION,
                "Too many wrong passwords came from this address.",
                "Wait " + seconds + " seconds, then try again.");
    }

    public long seconds() {
        return seconds;
    }
}
