-- Groups, chains, maintenance, schedules and webhooks. Times are milliseconds since 1970.

CREATE TABLE entity_groups (
    pipeline_id TEXT NOT NULL REFERENCES pipelines (id) ON DELETE CASCADE,
    id          TEXT NOT NULL,
    name        TEXT NOT NULL,
    description TEXT NOT NULL,
    color       TEXT NOT NULL,
    PRIMARY KEY (pipeline_id, id)
);

-- An entity without a row is in the default group.
CREATE TABLE group_members (
    pipeline_id TEXT NOT NULL,
    entity_id   TEXT NOT NULL,
    group_id    TEXT NOT NULL,
    PRIMARY KEY (pipeline_id, entity_id),
    FOREIGN KEY (pipeline_id, entity_id) REFERENCES entities (pipeline_id, id) ON DELETE CASCADE,
    FOREIGN KEY (pipeline_id, group_id) REFERENCES entity_groups (pipeline_id, id) ON DELETE CASCADE
);

CREATE TABLE chain_links (
    pipeline_id TEXT NOT NULL,
    entity_id   TEXT NOT NULL,
    after_id    TEXT NOT NULL,
    PRIMARY KEY (pipeline_id, entity_id, after_id),
    FOREIGN KEY (pipeline_id, entity_id) REFERENCES entities (pipeline_id, id) ON DELETE CASCADE,
    FOREIGN KEY (pipeline_id, after_id) REFERENCES entities (pipeline_id, id) ON DELETE CASCADE
);

CREATE TABLE maintenance (
    pipeline_id TEXT PRIMARY KEY REFERENCES pipelines (id) ON DELETE CASCADE,
    since_ms    BIGINT NOT NULL
);

-- The mode that an entity was told to have, while a chain or maintenance holds it back.
CREATE TABLE deferred_starts (
    pipeline_id TEXT NOT NULL,
    entity_id   TEXT NOT NULL,
    mode        TEXT NOT NULL,
    chained     BOOLEAN NOT NULL,
    PRIMARY KEY (pipeline_id, entity_id),
    FOREIGN KEY (pipeline_id, entity_id) REFERENCES entities (pipeline_id, id) ON DELETE CASCADE
);

CREATE TABLE schedules (
    pipeline_id     TEXT NOT NULL REFERENCES pipelines (id) ON DELETE CASCADE,
    id              TEXT NOT NULL,
    name            TEXT NOT NULL,
    cron            TEXT NOT NULL,
    time_zone       TEXT NOT NULL,
    action          TEXT NOT NULL,
    -- Empty unless it is for a group.
    group_id        TEXT NOT NULL,
    -- Whether it is for the rows of schedule_entities. It never comes to mean the whole pipeline by losing them.
    lists_entities  BOOLEAN NOT NULL,
    repair          BOOLEAN NOT NULL,
    paused          BOOLEAN NOT NULL,
    next_at_ms      BIGINT NOT NULL,
    -- The last run; the outcome is empty before the first.
    last_due_ms     BIGINT NOT NULL DEFAULT 0,
    last_at_ms      BIGINT NOT NULL DEFAULT 0,
    last_outcome    TEXT NOT NULL DEFAULT '',
    last_message    TEXT NOT NULL DEFAULT '',
    verification_id TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (pipeline_id, id)
);

CREATE TABLE schedule_entities (
    pipeline_id TEXT NOT NULL,
    schedule_id TEXT NOT NULL,
    entity_id   TEXT NOT NULL,
    PRIMARY KEY (pipeline_id, schedule_id, entity_id),
    FOREIGN KEY (pipeline_id, schedule_id) REFERENCES schedules (pipeline_id, id) ON DELETE CASCADE,
    FOREIGN KEY (pipeline_id, entity_id) REFERENCES entities (pipeline_id, id) ON DELETE CASCADE
);

CREATE TABLE webhooks (
    id            TEXT PRIMARY KEY,
    name          TEXT NOT NULL,
    sealed_url    TEXT NOT NULL,
    sealed_secret TEXT NOT NULL,
    -- With commas between them.
    levels        TEXT NOT NULL,
    paused        BOOLEAN NOT NULL,
    -- The last notification that became a delivery or was passed over. The later ones are its queue.
    reached_id    BIGINT NOT NULL
);

-- For each webhook, the delivery under way and the latest that have ended.
CREATE TABLE webhook_deliveries (
    id              TEXT PRIMARY KEY,
    webhook_id      TEXT NOT NULL REFERENCES webhooks (id) ON DELETE CASCADE,
    notification_id BIGINT NOT NULL,
    arose_at_ms     BIGINT NOT NULL,
    level           TEXT NOT NULL,
    message         TEXT NOT NULL,
    body            TEXT NOT NULL,
    state           TEXT NOT NULL,
    attempts        INTEGER NOT NULL,
    next_at_ms      BIGINT NOT NULL,
    result          TEXT NOT NULL
);

CREATE INDEX deliveries_of_webhook ON webhook_deliveries (webhook_id, state);
