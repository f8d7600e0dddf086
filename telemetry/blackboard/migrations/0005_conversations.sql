-- What one transcript holds of one conversation. Steps are read and written whole, so they share a row.
CREATE TABLE conversations (
    seq      INTEGER PRIMARY KEY,
    project  INTEGER NOT NULL REFERENCES projects (id),
    id       TEXT NOT NULL,    -- the agent's own id for the conversation
    opening  TEXT NOT NULL,    -- the id of the first step, which tells a subagent's transcript from its parent's
    source   TEXT NOT NULL,
    since    INTEGER NOT NULL, -- the times of the first and the last step
    until    INTEGER NOT NULL,
    imported INTEGER NOT NULL,
    steps    TEXT NOT NULL,    -- JSON
    UNIQUE (project, id, opening)
) STRICT;

CREATE INDEX conversations_by_time ON conversations (project, until, since, id);

-- Set for the events that can be a case: failures, rejections and verdicts.
ALTER TABLE events ADD COLUMN conversation TEXT NOT NULL DEFAULT '';
