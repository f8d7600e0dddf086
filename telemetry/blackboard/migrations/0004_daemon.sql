-- The projects that the daemon convenes for.
CREATE TABLE schedules (
    project_id INTEGER PRIMARY KEY REFERENCES projects (id),
    rule       TEXT NOT NULL DEFAULT '', -- the schedule that due was worked out from
    due        INTEGER                   -- the earliest slot with no run; NULL until a daemon has seen the project
) STRICT;

-- The slot that a scheduled run fills.
ALTER TABLE runs ADD COLUMN due INTEGER;
CREATE UNIQUE INDEX one_run_a_slot ON runs (project_id, due) WHERE due IS NOT NULL;
CREATE INDEX unfinished_runs ON runs (seq) WHERE status IN ('queued', 'running', 'interrupted');

-- The daemon that started last. Whether it still runs is told by its lock file.
CREATE TABLE daemon (
    one     INTEGER PRIMARY KEY CHECK (one = 1),
    pid     INTEGER NOT NULL,
    address TEXT NOT NULL,
    started INTEGER NOT NULL,
    rule    TEXT NOT NULL
) STRICT;

-- What went wrong in the background. A row goes when the same thing next succeeds.
CREATE TABLE problems (
    topic  TEXT PRIMARY KEY,
    time   INTEGER NOT NULL,
    detail TEXT NOT NULL
) STRICT;

-- Runs that the daemon took on, and whose ending it has yet to announce.
CREATE TABLE unannounced (
    run_id TEXT PRIMARY KEY REFERENCES runs (id)
) STRICT;

-- Ratified runs whose on_ratify command has not succeeded. failure is '' until it has ended.
CREATE TABLE undelivered (
    run_id  TEXT PRIMARY KEY REFERENCES decisions (run_id),
    failure TEXT NOT NULL DEFAULT ''
) STRICT;
