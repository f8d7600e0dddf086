-- The first three tables are a cache of what git shows for the windows in use. Their text is redacted, and
-- any row may be deleted: the next review of its window reads it again. "used" is right to about a week.

CREATE TABLE patches (
    project INTEGER NOT NULL REFERENCES projects (id),
    hash    TEXT NOT NULL,
    used    INTEGER NOT NULL,
    stock   TEXT NOT NULL, -- what the clone held when it lacked some of the commit's files; '' if it lacked none
    patch   TEXT NOT NULL, -- JSON
    UNIQUE (project, hash)
) STRICT;

CREATE INDEX patches_by_use ON patches (used);

-- The main line of a project over the period of one review.
CREATE TABLE main_lines (
    project   INTEGER NOT NULL REFERENCES projects (id),
    since     INTEGER NOT NULL,
    until     INTEGER NOT NULL,
    used      INTEGER NOT NULL,
    present   INTEGER NOT NULL, -- the period ended when it was read, so it has the working tree's edits
    revisions TEXT NOT NULL,    -- JSON
    UNIQUE (project, since, until)
) STRICT;

-- The texts of instructions files, task runners' files and the like, by a digest of what git or the disk held.
CREATE TABLE file_texts (
    project INTEGER NOT NULL REFERENCES projects (id),
    id      TEXT NOT NULL,
    used    INTEGER NOT NULL,
    text    TEXT NOT NULL,
    UNIQUE (project, id)
) STRICT;

CREATE INDEX file_texts_by_use ON file_texts (used);

-- Where a project was before it moved, which its earlier transcripts still name.
CREATE TABLE former_roots (
    root    TEXT PRIMARY KEY,
    project INTEGER NOT NULL REFERENCES projects (id)
) STRICT;
