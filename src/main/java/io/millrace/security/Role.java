package io.millrace.security;

public enum Role {
    SUPER_ADMIN,
    /** Not an account's: the holder of the metrics token. */
    METRICS
}
