-- Every write replaces the stamp, so one look tells a replica whether the pipeline in its memory is still the stored one.
ALTER TABLE pipelines ADD COLUMN stamp TEXT NOT NULL DEFAULT '';

-- One row. Whoever changes a pipeline locks it first, and numbers new rows from it.
CREATE TABLE last_ordinal (
    ordinal BIGINT NOT NULL
);
INSERT INTO last_ordinal
SELECT COALESCE(MAX(ordinal), 0) FROM (
    SELECT ordinal FROM pipelines UNION ALL SELECT ordinal FROM agents
    UNION ALL SELECT ordinal FROM entities UNION ALL SELECT id FROM leftovers) AS used;

-- The columns are those of Spring Integration's lock repository. It stays empty in SQLite.
CREATE TABLE replica_lock (
    lock_key      TEXT NOT NULL,
    region        TEXT NOT NULL,
    client_id     TEXT NOT NULL,
    created_date  TIMESTAMPTZ NOT NULL,
    expired_after TIMESTAMPTZ NOT NULL,
    PRIMARY KEY (lock_key, region)
);

-- Which data folder has a pipeline's journal, and what its owner last said of it, as JSON in the version that "format" names.
-- A row outlives its pipeline until all that the pipeline left has been removed.
CREATE TABLE pipeline_runs (
    pipeline_id TEXT PRIMARY KEY,
    -- Empty for a journal from before this table, which is in the only folder there was.
    folder_id   TEXT NOT NULL,
    stamp       TEXT NOT NULL DEFAULT '',
    format      INTEGER NOT NULL DEFAULT 0,
    status      TEXT NOT NULL DEFAULT ''
);
INSERT INTO pipeline_runs (pipeline_id, folder_id) SELECT DISTINCT pipeline_id, '' FROM sync_state;

-- Any replica adds one; the pipeline's owner runs it. "request" and "report" are JSON in the version that "format" names.
CREATE TABLE verifications (
    pipeline_id TEXT NOT NULL,
    id          TEXT NOT NULL,
    asked_at_ms BIGINT NOT NULL,
    -- WAITING, RUNNING or ENDED
    phase       TEXT NOT NULL,
    cancelled   BOOLEAN NOT NULL,
    format      INTEGER NOT NULL,
    request     TEXT NOT NULL,
    report      TEXT NOT NULL,
    PRIMARY KEY (pipeline_id, id)
);
CREATE UNIQUE INDEX one_verification_at_a_time ON verifications (pipeline_id) WHERE phase <> 'ENDED';
