package io.millrace.security;

/** What an endpoint requires of its caller. */
public enum Permission {
    /** Nothing: the login, probes and static files. */
    NONE,
    /** To read the metrics. */
    SCRAPE,
    /** To see configuration, status and notifications, but neither secrets nor row data. */
    VIEW,
    /** To see the source's rows and what Redis holds. */
    READ_ROWS,
    /** To change pipelines and to run commands. */
    MANAGE,
    /** To change one's own password and API tokens. No API token has it, or a token could issue its own successor. */
    OWN_ACCOUNT,
    /** To manage users, and to read the audit trail. */
    ADMINISTER
}
