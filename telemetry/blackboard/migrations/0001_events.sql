CREATE TABLE projects (
    id   INTEGER PRIMARY KEY,
    root TEXT NOT NULL UNIQUE
) STRICT;

-- Times are Unix milliseconds. Absent text is '', so that the greater of two values is the known one.
CREATE TABLE events (
    seq           INTEGER PRIMARY KEY,
    project       INTEGER NOT NULL REFERENCES projects (id),
    id            TEXT NOT NULL,
    time          INTEGER NOT NULL,
    kind          TEXT NOT NULL,
    source        TEXT NOT NULL,
    agent         TEXT NOT NULL,
    model         TEXT NOT NULL,
    task          TEXT NOT NULL,
    subject       TEXT NOT NULL,
    outcome       TEXT NOT NULL,
    input_tokens  INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    detail        TEXT NOT NULL DEFAULT '',
    commit_hash   TEXT NOT NULL DEFAULT '',
    files         TEXT NOT NULL DEFAULT '', -- one path a line
    size          INTEGER NOT NULL DEFAULT 0,
    ref           TEXT NOT NULL DEFAULT '',
    author        TEXT NOT NULL DEFAULT '',
    delegate      TEXT NOT NULL DEFAULT '',
    batch         TEXT NOT NULL DEFAULT '',
    day           INTEGER NOT NULL,         -- time, in whole UTC days
    UNIQUE (project, id)
) STRICT;

-- A window's totals are read from this index alone, already in the order of their groups.
CREATE INDEX events_tally ON events (project, day, kind, source, model, outcome, agent, task, time, input_tokens, output_tokens);
-- The few events that are more than a count.
CREATE INDEX events_notable ON events (project, time, kind, outcome, delegate)
    WHERE kind NOT IN ('operation', 'turn', 'note') OR outcome IN ('error', 'rejected') OR delegate != '';
CREATE INDEX events_task ON events (project, task, kind, time) WHERE task != '' AND kind != 'turn';

-- The state in which each source was last read, so that an unchanged one is not read again.
CREATE TABLE marks (
    project INTEGER NOT NULL REFERENCES projects (id),
    source  TEXT NOT NULL,
    state   TEXT NOT NULL,
    PRIMARY KEY (project, source)
) STRICT, WITHOUT ROWID;

-- Periods that are the evidence of a run, which pruning keeps.
CREATE TABLE pins (
    project INTEGER NOT NULL REFERENCES projects (id),
    history INTEGER NOT NULL, -- the start of the earliest window that the run compared with
    until   INTEGER NOT NULL,
    PRIMARY KEY (project, history, until)
) STRICT, WITHOUT ROWID;
