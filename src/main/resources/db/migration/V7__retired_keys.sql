-- For each form of key that a deleted entity wrote, a digest of it and of the Redis. They outlive their pipeline.
CREATE TABLE retired_keys (
    digest TEXT PRIMARY KEY
);

-- What a deleted entity may have left in Redis, for an entity of the same name and table that its pipeline gains later.
CREATE TABLE retired_footprints (
    digest      TEXT PRIMARY KEY,
    pipeline_id TEXT NOT NULL REFERENCES pipelines (id) ON DELETE CASCADE,
    -- A JSON array.
    footprints  TEXT NOT NULL
);

-- What had become of the columns that a deleted entity excluded, for a later entity of its table that excludes the same names.
CREATE TABLE retired_exclusions (
    -- The database and the table.
    table_name  TEXT NOT NULL,
    -- The pipeline's id and the entity's name.
    entity_name TEXT NOT NULL,
    names       TEXT NOT NULL,
    trace       TEXT NOT NULL,
    PRIMARY KEY (table_name, entity_name, names)
);
