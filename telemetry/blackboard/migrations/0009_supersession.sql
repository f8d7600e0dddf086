-- The run in whose favour a superseded one was set aside. Earlier formats name it only in the reason.
ALTER TABLE runs ADD COLUMN superseded_by TEXT;

UPDATE runs SET superseded_by = newer.id
FROM runs AS newer
WHERE runs.status = 'superseded' AND runs.reason = 'run ' || newer.id || ' covers a later window';
