package io.millrace.security;

import java.time.Duration;

/** The caller has to wait before trying another password. */
public final class TooManyLoginsException extends RuntimeException {
    private final long seconds;

    TooManyLoginsException(Duration wait) {
        this.seconds = wait.toSeconds() + 1;
    }

    public long seconds() {
        return seconds;
    }
}
