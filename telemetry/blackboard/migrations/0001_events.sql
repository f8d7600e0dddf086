CREATE TABLE projects (
    id   INTEGER PRIMARY KEY,
    root TEXT NOT NULL UNIQUE
) STRICT;

-- The events of one UTC day that agree in the fields that figures are totalled by.
CREATE TABLE classes (
    id      INTEGER PRIMARY KEY,
    project INTEGER NOT NULL REFERENCES projects (id),
    day     INTEGER NOT NULL, -- whole days since 1970
    kind    TEXT NOT NULL,
    source  TEXT NOT NULL,
    model   TEXT NOT NULL,
    outcome TEXT NOT NULL,
    agent   TEXT NOT NULL,
    UNIQUE (project, day, kind, source, model, outcome, agent)
) STRICT;

-- Times are Unix milliseconds. Absent text is '', so that the greater of two values is the known one.
-- A foreign key here would have each bulk insert keep a journal, so `check` verifies the class instead.
CREATE TABLE events (
    seq           INTEGER PRIMARY KEY,
    project       INTEGER NOT NULL,
    class         INTEGER NOT NULL,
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
    UNIQUE (project, id)
) STRICT;

-- A window's totals are read from this index alone.
CREATE INDEX events_tally ON events (class, task, time, input_tokens, output_tokens);
-- The few events that are more than a count. An IN list in a condition would build a table for each row inserted.
CREATE INDEX events_notable ON events (project, time, kind, outcome, delegate, source, subject, detail)
    WHERE kind != 'operation' AND kind != 'turn' AND kind != 'note' OR outcome = 'error' OR outcome = 'rejected' OR delegate != '';
-- Each task's reviews, and the work between them.
CREATE INDEX events_reviews ON events (project, task, time, id, outcome, agent, author, commit_hash, batch, detail, files)
    WHERE kind = 'verdict' AND task != '';
CREATE INDEX events_work ON events (project, task, time, kind, subject)
    WHERE task != '' AND (kind = 'commit' OR kind = 'operation' AND outcome != 'rejected');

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
