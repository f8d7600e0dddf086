-- What a person said of a finding's cases. A later row for the same case of the same finding replaces an earlier one.
CREATE TABLE case_marks (
    seq          INTEGER PRIMARY KEY,
    project      INTEGER NOT NULL REFERENCES projects (id),
    kind         TEXT NOT NULL,
    subject      TEXT NOT NULL,
    id           TEXT NOT NULL,    -- the commit's hash, or the id of the step or the event
    conversation TEXT NOT NULL,
    happened     INTEGER NOT NULL, -- the time of the case
    called       TEXT NOT NULL CHECK (called IN ('right', 'wrong', '')), -- empty takes a mark back
    time         INTEGER NOT NULL,
    -- The model in the seat, its belief if it was asked, whether that struck the case, and whether its answers counted.
    seat         TEXT NOT NULL,
    belief       REAL,
    doubted      INTEGER NOT NULL,
    counted      INTEGER NOT NULL
) STRICT;

CREATE INDEX case_marks_by_project ON case_marks (project, seq);

-- Only what names the case may change: when text is forgotten, or two projects become one.
CREATE TRIGGER case_marks_are_not_edited BEFORE UPDATE OF kind, happened, called, time, seat, belief, doubted, counted ON case_marks
BEGIN SELECT RAISE(ABORT, 'a mark is never edited'); END;

CREATE TRIGGER case_marks_are_not_deleted BEFORE DELETE ON case_marks
BEGIN SELECT RAISE(ABORT, 'a mark is never deleted'); END;
