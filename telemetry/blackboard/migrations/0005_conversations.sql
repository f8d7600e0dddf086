-- What one transcript holds of one conversation. Steps are read and written whole, so they share a row.
CREATE TABLE conversations (
    seq      INTEGER PRIMARY KEY,
    project  INTEGER NOT NULL REFERENCES projects (id),
    id       TEXT NOT NULL,    -- the agent's own id for the conversation
    opening  TEXT NOT NULL,    -- the id of the first step, which tells a subagent's transcript from its parent's
    source   TEXT NOT NULL,
    since    INTEGER NOT NULL, -- the times of the first and the last step
    until    INTEGER NOT NULL,
    imported INTEGER NOT NULL, -- when the row was first stored
    steps    TEXT NOT NULL,    -- JSON
    UNIQUE (project, id, opening)
) STRICT;

CREATE INDEX conversations_by_time ON conversations (project, until, since, id);
CREATE INDEX conversations_by_age ON conversations (imported);

-- Set for the events that can be a case: failures, rejections and verdicts.
ALTER TABLE events ADD COLUMN conversation TEXT NOT NULL DEFAULT '';

-- Where each conversation was read from, named as in marks, so that it can be read again.
CREATE TABLE origins (
    project      INTEGER NOT NULL REFERENCES projects (id),
    conversation TEXT NOT NULL,
    source       TEXT NOT NULL,
    PRIMARY KEY (project, conversation, source)
) STRICT, WITHOUT ROWID;

-- The span of each conversation whose text has gone. An import brings it back only once a review has wanted it.
CREATE TABLE expired (
    project      INTEGER NOT NULL REFERENCES projects (id),
    conversation TEXT NOT NULL,
    since        INTEGER NOT NULL,
    until        INTEGER NOT NULL,
    wanted       INTEGER NOT NULL DEFAULT 0,
    step_ids     TEXT NOT NULL, -- one a line, so that a copy of the conversation can still be forgotten
    UNIQUE (project, conversation)
) STRICT;

CREATE TABLE custody (
    one       INTEGER PRIMARY KEY CHECK (one = 1),
    agreed    INTEGER NOT NULL,           -- text may be kept. Earlier formats promised that none was
    keeping   INTEGER NOT NULL,           -- the last import kept text
    told      INTEGER NOT NULL DEFAULT 0, -- a person has been given the notice
    salt      BLOB NOT NULL,              -- of the digests in forgotten
    -- What all stored text has been cleaned by: a version of the rules of redaction, and forgotten up to a seq.
    redaction TEXT NOT NULL DEFAULT '',
    swept     INTEGER NOT NULL DEFAULT 0,
    loose     INTEGER NOT NULL            -- free pages may hold text that was removed, until the file is compacted
) STRICT;

-- The version is still the one that the file had before this upgrade, and 0 for a new file.
INSERT INTO custody (one, agreed, keeping, salt, loose)
SELECT 1, user_version = 0, user_version = 0, randomblob(16), user_version != 0 FROM pragma_user_version;

-- What a person said to forget, by salted digest: the id of a conversation, step or event, or else a string.
CREATE TABLE forgotten (
    seq    INTEGER PRIMARY KEY,
    digest BLOB NOT NULL UNIQUE,
    -- Of a string: the bytes that the digest covers, 16 bits of their rolling hash, and the bytes in all.
    length INTEGER NOT NULL,
    hint   INTEGER NOT NULL,
    whole  INTEGER NOT NULL
) STRICT;

-- Each time that text was taken out of a run, with the hash of its result before and after.
CREATE TABLE removals (
    seq      INTEGER PRIMARY KEY,
    run_id   TEXT NOT NULL REFERENCES runs (id),
    time     INTEGER NOT NULL,
    cause    TEXT NOT NULL,
    old_hash TEXT NOT NULL,
    new_hash TEXT NOT NULL
) STRICT;

CREATE INDEX removals_by_run ON removals (run_id);

CREATE TRIGGER removals_are_not_edited BEFORE UPDATE ON removals
BEGIN SELECT RAISE(ABORT, 'a removal is never edited'); END;

CREATE TRIGGER removals_are_not_deleted BEFORE DELETE ON removals
BEGIN SELECT RAISE(ABORT, 'a removal is never deleted'); END;
