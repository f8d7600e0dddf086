-- JSON: the work that would undo what `apply` wrote. It is null where the change was made by hand.
ALTER TABLE applications ADD COLUMN back TEXT NOT NULL DEFAULT 'null';
-- When the change was taken out again. Such a row repeats the time and the witness of the one before it.
ALTER TABLE applications ADD COLUMN undone INTEGER NOT NULL DEFAULT 0;
