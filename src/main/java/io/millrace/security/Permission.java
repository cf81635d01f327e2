package io.millrace.security;

/** What a route asks of its caller. */
public enum Permission {
    /** Nothing: the login, probes and static files. */
    NONE,
    /** To see configuration, status and notifications, but neither secrets nor row data. */
    VIEW,
    /** To see the source's rows and what Redis holds. */
    READ_ROWS,
    /** To change pipelines and to run commands. */
    MANAGE,
    /** To manage users, and to read the audit trail. */
    ADMINISTER
}
