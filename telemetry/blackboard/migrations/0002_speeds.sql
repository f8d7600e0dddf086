-- The latest timed calls of each model. Times are in milliseconds.
CREATE TABLE speeds (
    id           INTEGER PRIMARY KEY,
    digest       TEXT NOT NULL,
    at           INTEGER NOT NULL,
    read_tokens  INTEGER NOT NULL,
    read_ms      REAL NOT NULL,
    wrote_tokens INTEGER NOT NULL,
    wrote_ms     REAL NOT NULL
) STRICT;

CREATE INDEX speeds_by_digest ON speeds (digest, id);

-- What each model's files say, as JSON. Ollama parses the whole header again each time it is asked.
-- The reader is the version of the code that filled the row in.
CREATE TABLE model_facts (
    digest TEXT PRIMARY KEY,
    reader INTEGER NOT NULL,
    facts  TEXT NOT NULL
) STRICT;

-- How each model did in its latest audition for the seat.
CREATE TABLE auditions (
    digest  TEXT PRIMARY KEY,
    passed  INTEGER NOT NULL,
    summary TEXT NOT NULL
) STRICT;
