CREATE TABLE runs (
    seq        INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    project_id INTEGER NOT NULL REFERENCES projects (id),
    protocol   TEXT NOT NULL,
    status     TEXT NOT NULL,
    reason     TEXT NOT NULL DEFAULT '',
    created    INTEGER NOT NULL,            -- Unix milliseconds, like every time here
    until      INTEGER NOT NULL,            -- the end of an assembly's window
    seed       INTEGER NOT NULL,
    spec       TEXT NOT NULL,               -- JSON: what was asked for, and the settings then
    result     TEXT NOT NULL,               -- JSON: the text that is decided on
    hash       TEXT NOT NULL,               -- SHA-256 of result
    seated     INTEGER NOT NULL DEFAULT 0,  -- a model has held its seat
    round      INTEGER NOT NULL DEFAULT 0,  -- resumptions after a failure
    wall_ms    INTEGER NOT NULL DEFAULT 0,
    progress   TEXT NOT NULL DEFAULT '{}',
    cancel     INTEGER NOT NULL DEFAULT 0,
    -- The claim of the process at work on the run. Each new claim raises the token.
    token      INTEGER NOT NULL DEFAULT 1,
    pid        INTEGER NOT NULL,
    expires    INTEGER NOT NULL,
    has_models INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE INDEX runs_by_project ON runs (project_id, seq);
CREATE UNIQUE INDEX one_lease_on_the_models ON runs (has_models) WHERE has_models;

CREATE TRIGGER recommendations_are_final BEFORE UPDATE OF result, hash ON runs
WHEN OLD.status IN ('pending', 'ratified', 'rejected', 'superseded', 'done')
BEGIN SELECT RAISE(ABORT, 'a finished run is never edited'); END;

-- What each finished step came to, and anything else that would vary on a second go.
CREATE TABLE steps (
    run_id TEXT NOT NULL REFERENCES runs (id),
    name   TEXT NOT NULL,
    value  TEXT NOT NULL,
    PRIMARY KEY (run_id, name)
) STRICT;

CREATE TABLE calls (
    seq           INTEGER PRIMARY KEY,
    run_id        TEXT NOT NULL REFERENCES runs (id),
    prompt_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    seconds       REAL NOT NULL,
    dollars       REAL NOT NULL,
    call          TEXT NOT NULL
) STRICT;

CREATE INDEX calls_by_run ON calls (run_id);

CREATE TABLE decisions (
    run_id   TEXT PRIMARY KEY REFERENCES runs (id),
    time     INTEGER NOT NULL,
    hash     TEXT NOT NULL,
    decision TEXT NOT NULL
) STRICT;

CREATE TRIGGER decisions_are_not_edited BEFORE UPDATE ON decisions
BEGIN SELECT RAISE(ABORT, 'a decision is never edited'); END;

CREATE TRIGGER decisions_are_not_deleted BEFORE DELETE ON decisions
BEGIN SELECT RAISE(ABORT, 'a decision is never deleted'); END;

-- How ratified packages turned out. A later row for the same package replaces an earlier one.
CREATE TABLE settlements (
    seq     INTEGER PRIMARY KEY,
    run_id  TEXT NOT NULL REFERENCES decisions (run_id),
    package INTEGER NOT NULL,
    result  TEXT NOT NULL,
    time    INTEGER NOT NULL,
    settler TEXT NOT NULL
) STRICT;

-- When ratified packages were put in place. A later row for the same package replaces an earlier one.
CREATE TABLE applications (
    seq     INTEGER PRIMARY KEY,
    run_id  TEXT NOT NULL REFERENCES decisions (run_id),
    package INTEGER NOT NULL,
    time    INTEGER NOT NULL,
    witness TEXT NOT NULL  -- who said so, or the file in which the text was found
) STRICT;

-- What measuring an applied package again came to. A row is replaced when what it rests on changes.
CREATE TABLE measurements (
    run_id  TEXT NOT NULL REFERENCES decisions (run_id),
    package INTEGER NOT NULL,
    due     INTEGER NOT NULL,  -- the end of the review period
    basis   TEXT NOT NULL,     -- a digest of what was asked; empty where it must be asked again
    seen    INTEGER NOT NULL,  -- the seq of the newest event that it is known to hold for
    finding TEXT NOT NULL,     -- JSON
    PRIMARY KEY (run_id, package)
) STRICT;
