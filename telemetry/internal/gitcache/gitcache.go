// Package gitcache keeps what git shows of a project for the windows in use: its commits' patches, and the
// states of its main line. Its functions run inside the blackboard's transactions.
//
// It is a cache, which the import before a review fills for that review's period.
package gitcache

import (
	"context"
	"database/sql"
	"time"

	"dissonance/telemetry/internal/redact"
)

const (
	// keptFor is how long a row outlives its last use.
	keptFor = 60 * 24 * time.Hour
	// touchedEvery is how stale the time of that use may be, so that most reviews rewrite nothing.
	touchedEvery = 7 * 24 * time.Hour
	// version is raised when what is read from git changes.
	version = "1"
)

// Tidy drops what no review has used for long, and all that was read for a project in another way or under other rules of redaction.
func Tidy(ctx context.Context, tx *sql.Tx, project int64, now time.Time) error {
	const mark = "INSERT INTO marks VALUES (?, 'gitcache', ?) ON CONFLICT DO UPDATE SET state = excluded.state WHERE state != excluded.state"
	result, err := tx.ExecContext(ctx, mark, project, version+" "+redact.Version())
	if err != nil {
		return err
	}
	outdated, err := result.RowsAffected()
	for _, table := range []string{"patches", "main_lines", "file_texts"} {
		if err == nil && outdated > 0 {
			_, err = tx.ExecContext(ctx, "DELETE FROM "+table+" WHERE project = ?", project)
		}
		if err == nil {
			_, err = tx.ExecContext(ctx, "DELETE FROM "+table+" WHERE used < ?", now.Add(-keptFor).UnixMilli())
		}
	}
	return err
}

// eachPair runs a query of two columns of text.
func eachPair(ctx context.Context, tx *sql.Tx, query string, args []any, take func(key string, value []byte) error) error {
	rows, err := tx.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var key string
		var value sql.RawBytes
		if err := rows.Scan(&key, &value); err != nil {
			return err
		}
		if err := take(key, value); err != nil {
			return err
		}
	}
	return rows.Err()
}
