-- What the workers have done, as JSON in the version that "format" names. Ids that do not apply are empty.
-- The scheduler removes a pipeline's rows once its workers have stopped, so there is no foreign key.
CREATE TABLE sync_state (
    pipeline_id TEXT NOT NULL,
    agent_id    TEXT NOT NULL,
    entity_id   TEXT NOT NULL,
    format      INTEGER NOT NULL,
    content     TEXT NOT NULL,
    PRIMARY KEY (pipeline_id, agent_id, entity_id)
);
