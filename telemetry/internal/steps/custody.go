package steps

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"time"

	"github.com/dustin/go-humanize/english"
)

// Custody is where a blackboard stands on keeping text.
type Custody struct {
	// Agreed is set where text may be kept, Keeping where the last import kept it, and Told once a person has had the notice.
	Agreed, Keeping, Told bool
	// Oldest is when the oldest text was imported. It is zero where there is none.
	Oldest time.Time
}

// ReadCustody is cheap enough for every import.
func ReadCustody(ctx context.Context, tx *sql.Tx) (c Custody, err error) {
	var oldest sql.NullInt64
	const query = "SELECT agreed, keeping, told, (SELECT min(imported) FROM conversations) FROM custody"
	err = tx.QueryRowContext(ctx, query).Scan(&c.Agreed, &c.Keeping, &c.Told, &oldest)
	if oldest.Valid {
		c.Oldest = time.UnixMilli(oldest.Int64)
	}
	return c, err
}

// Keeps reports whether text is kept under a setting of sources.keep_text.
func (c Custody) Keeps(keepText time.Duration) bool { return c.Agreed && keepText > 0 }

// Due reports whether [Tend] has anything to do.
func (c Custody) Due(keepText time.Duration, now time.Time) bool {
	return c.Keeping != c.Keeps(keepText) || !c.Oldest.IsZero() && c.Oldest.Before(now.Add(-keepText))
}

// Tend removes the text that is past its time. Where text is kept and was not before, it has every transcript read again.
func Tend(ctx context.Context, tx *sql.Tx, keepText time.Duration, now time.Time) error {
	c, err := ReadCustody(ctx, tx)
	switch {
	case err != nil:
		return err
	case !c.Keeps(keepText):
		if err := expire(ctx, tx, math.MaxInt64); err != nil {
			return err
		}
		return execAll(ctx, tx, []string{"UPDATE custody SET keeping = 0, loose = loose OR ?"}, !c.Oldest.IsZero())
	case !c.Keeping:
		return execAll(ctx, tx, []string{
			"UPDATE custody SET keeping = 1",
			"UPDATE expired SET wanted = 1",
			"INSERT OR IGNORE INTO marks SELECT project, source, '' FROM origins WHERE source != ''",
			"UPDATE marks SET state = '' WHERE " + mayHoldText,
		})
	}
	return expire(ctx, tx, now.Add(-keepText).UnixMilli())
}

// mayHoldText selects the marks of transcripts that were discovered, of Entire's, and of files that were named.
const mayHoldText = `(source LIKE 'found:%' OR source LIKE 'entire%' OR source LIKE '/%' OR source LIKE '_:\%' OR source LIKE '\\%')`

func expire(ctx context.Context, tx *sql.Tx, importedBefore int64) error {
	return execAll(ctx, tx, []string{
		`INSERT INTO expired (project, conversation, since, until, step_ids)
		 SELECT project, id, since, until, (SELECT group_concat(value ->> 'id', char(10)) FROM json_each(steps)) FROM conversations WHERE imported < ?
		 ON CONFLICT DO UPDATE SET since = min(since, excluded.since), until = max(until, excluded.until), wanted = 0,
		                           step_ids = step_ids || char(10) || excluded.step_ids`,
		"DELETE FROM conversations WHERE imported < ?",
	}, importedBefore)
}

const expiredIn = "expired.project = ?1 AND until >= ?2 AND since < ?3"

// Recallable reports whether [Recall] has anything to do.
func Recallable(ctx context.Context, tx *sql.Tx, project int64, since, until time.Time) (found bool, err error) {
	const query = "SELECT EXISTS (SELECT 1 FROM expired WHERE " + expiredIn + " AND NOT wanted)"
	err = tx.QueryRowContext(ctx, query, project, since.UnixMilli(), until.UnixMilli()).Scan(&found)
	return found, err
}

// Recall has the next import read again the expired conversations of a period, by clearing the marks of their origins.
func Recall(ctx context.Context, tx *sql.Tx, project int64, since, until time.Time) error {
	return execAll(ctx, tx, []string{
		`INSERT OR REPLACE INTO marks SELECT project, source, '' FROM origins JOIN expired USING (project, conversation)
		 WHERE ` + expiredIn + " AND NOT wanted AND source != ''",
		"UPDATE expired SET wanted = 1 WHERE " + expiredIn,
	}, project, since.UnixMilli(), until.UnixMilli())
}

// Unseen says in one sentence why conversations of a period cannot be seen, and how to mend that. It says
// nothing where they all can, or where text is not kept and no agent's transcript covers the period anyway.
func Unseen(ctx context.Context, tx *sql.Tx, project int64, since, until time.Time, keepText time.Duration) (string, error) {
	const query = `SELECT agreed, (SELECT count(*) FROM expired WHERE ` + expiredIn + `), EXISTS (
		SELECT 1 FROM classes WHERE project = ?1 AND day BETWEEN ?2 / 86400000 AND (?3 - 1) / 86400000 AND source IN ` + transcripts + `
		AND EXISTS (SELECT 1 FROM events INDEXED BY events_tally WHERE class = classes.id AND time >= ?2 AND time < ?3)) FROM custody`
	var agreed, talked bool
	var expired int
	switch err := tx.QueryRowContext(ctx, query, project, since.UnixMilli(), until.UnixMilli()).Scan(&agreed, &expired, &talked); {
	case err != nil:
		return "", err
	case keepText <= 0 && talked:
		return `What was said and run in conversations cannot be seen, as sources.keep_text is "0s"; set it to "90d" to have it read.`, nil
	case !agreed && talked:
		return "What was said and run in conversations cannot be seen until you agree to keep their text; `dissonance keep-text` asks.", nil
	case keepText > 0 && expired > 0:
		return fmt.Sprintf("%s cannot be seen, as the text has expired and its source is gone; import a copy, or raise sources.keep_text to keep later ones longer.",
			english.Plural(expired, "conversation", "")), nil
	}
	return "", nil
}

// transcripts are the sources whose readers give conversations.
const transcripts = "('claude-code', 'codex', 'gemini-cli', 'copilot-cli', 'copilot-vscode', 'cursor', 'opencode')"
