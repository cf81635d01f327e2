-- What is remembered of the last document that was applied to a pipeline, as JSON in the version that "format" names.
-- A file's row outlives its pipeline, whose name may be used again.
CREATE TABLE pipeline_documents (
    pipeline_id TEXT PRIMARY KEY,
    -- Both are empty unless a file defines the pipeline.
    file        TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    gone        BOOLEAN NOT NULL,
    -- Whether it follows new tables.
    follows     BOOLEAN NOT NULL,
    format      INTEGER NOT NULL,
    content     TEXT NOT NULL
);

-- Which pipelines each replica finds in its files. The fingerprint is empty where it has no version to offer.
CREATE TABLE pipeline_file_sightings (
    replica     TEXT NOT NULL,
    pipeline_id TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    seen_at_ms  BIGINT NOT NULL,
    PRIMARY KEY (replica, pipeline_id)
);
