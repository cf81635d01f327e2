-- Tokens and cookies are random, and only their SHA-256 is stored. A "token_stamp" that is no longer the user's voids
-- its row, even one that was added while the password changed.

CREATE UNIQUE INDEX users_by_name ON users (lower(username));

-- Each change of a role locks this row, so that two Super admins cannot remove each other at the same moment.
INSERT INTO installation (name, content) VALUES ('roles-lock', '');

CREATE TABLE browser_logins (
    hash          TEXT PRIMARY KEY,
    username      TEXT NOT NULL,
    -- A local account has the stamp, and a user of the OIDC provider the role.
    token_stamp   TEXT,
    oidc_role     TEXT,
    expires_at_ms BIGINT NOT NULL
);

CREATE TABLE api_tokens (
    id            TEXT PRIMARY KEY,
    hash          TEXT NOT NULL UNIQUE,
    username      TEXT NOT NULL REFERENCES users (username) ON DELETE CASCADE,
    token_stamp   TEXT NOT NULL,
    name          TEXT NOT NULL,
    scope         TEXT NOT NULL,
    created_at_ms BIGINT NOT NULL,
    expires_at_ms BIGINT NOT NULL,
    used_at_ms    BIGINT
);

CREATE TABLE audit_trail (
    id            TEXT PRIMARY KEY,
    at_micros     BIGINT NOT NULL,
    actor         TEXT NOT NULL,
    channel       TEXT NOT NULL,
    address       TEXT NOT NULL,
    action        TEXT NOT NULL,
    pipeline_id   TEXT NOT NULL,
    pipeline_name TEXT NOT NULL,
    subject       TEXT NOT NULL,
    outcome       TEXT NOT NULL,
    -- Each kind has a limit of its own, so that no flood of one pushes out another.
    kind          TEXT NOT NULL
);

CREATE INDEX audit_trail_by_time ON audit_trail (at_micros);
CREATE INDEX audit_trail_by_kind ON audit_trail (kind, at_micros);

-- Earlier releases did not mark the row data in a message (with U+FDD0 and U+FDD1), so all of it counts as such.
UPDATE notifications SET message = '﷐' || message || '﷑';
