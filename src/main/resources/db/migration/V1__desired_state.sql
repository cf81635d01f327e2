-- Only SQL that both SQLite and PostgreSQL run. A "definition" is a JSON document in the version that "format" names.

CREATE TABLE installation (
    name    TEXT PRIMARY KEY,
    content TEXT NOT NULL
);

CREATE TABLE users (
    username      TEXT PRIMARY KEY,
    role          TEXT NOT NULL,
    password_hash TEXT NOT NULL,
    -- Every token carries it, so replacing it voids them all.
    token_stamp   TEXT NOT NULL
);

CREATE TABLE pipelines (
    id          TEXT PRIMARY KEY,
    ordinal     BIGINT NOT NULL,
    name        TEXT NOT NULL,
    description TEXT NOT NULL,
    -- A JSON object of texts.
    variables   TEXT NOT NULL DEFAULT '{}'
);

CREATE TABLE agents (
    pipeline_id TEXT NOT NULL REFERENCES pipelines (id) ON DELETE CASCADE,
    id          TEXT NOT NULL,
    ordinal     BIGINT NOT NULL,
    format      INTEGER NOT NULL,
    definition  TEXT NOT NULL,
    PRIMARY KEY (pipeline_id, id)
);

CREATE TABLE entities (
    pipeline_id TEXT NOT NULL REFERENCES pipelines (id) ON DELETE CASCADE,
    id          TEXT NOT NULL,
    ordinal     BIGINT NOT NULL,
    format      INTEGER NOT NULL,
    definition  TEXT NOT NULL,
    PRIMARY KEY (pipeline_id, id)
);

-- They outlive their pipeline.
CREATE TABLE leftovers (
    id          BIGINT PRIMARY KEY,
    pipeline_id TEXT NOT NULL,
    format      INTEGER NOT NULL,
    definition  TEXT NOT NULL
);

CREATE TABLE notifications (
    id            BIGINT PRIMARY KEY,
    sent_at_ms    BIGINT NOT NULL,
    level         TEXT NOT NULL,
    pipeline_id   TEXT NOT NULL,
    agent_id      TEXT NOT NULL,
    entity_id     TEXT NOT NULL,
    message       TEXT NOT NULL,
    has_been_read BOOLEAN NOT NULL
);
