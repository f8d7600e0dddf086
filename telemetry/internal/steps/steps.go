// Package steps keeps the tables of conversations: their text, how long it is kept, and whether it may be.
// Its functions run inside the blackboard's transactions.
package steps

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"time"

	"dissonance/telemetry/internal/conversation"
)

// Load returns, whole, each conversation of a project that has a step from since until until.
func Load(ctx context.Context, tx *sql.Tx, project int64, since, until time.Time) ([]conversation.Conversation, error) {
	const where = "project = ?1 AND id IN (SELECT id FROM conversations WHERE project = ?1 AND until >= ?2 AND since < ?3) ORDER BY id, opening"
	eraser, err := Eraser(ctx, tx)
	if err != nil {
		return nil, err
	}
	var parts []conversation.Conversation
	err = eachRow(ctx, tx, where, []any{project, since.UnixMilli(), until.UnixMilli()}, func(row Row) error {
		// A copy that was imported before the forgotten conversation itself has its steps until the next sweep.
		row.Steps = slices.DeleteFunc(row.Steps, func(step conversation.Step) bool { return eraser.Forgot(step.ID) })
		parts = append(parts, row.Conversation)
		return nil
	})
	return conversation.Join(parts), err
}

// Parts passes on all of a project's parts as they are stored, in the order that they ended.
func Parts(ctx context.Context, tx *sql.Tx, project int64, take func(conversation.Conversation) error) error {
	return eachRow(ctx, tx, "project = ? ORDER BY until, since, id, opening", []any{project}, func(row Row) error { return take(row.Conversation) })
}

// A Row is a part as it is stored.
type Row struct {
	conversation.Conversation
	seq, project, imported int64
}

// Rows passes on the rows, of any project, from one seq to another.
func Rows(ctx context.Context, tx *sql.Tx, first, last int64, take func(Row)) error {
	return eachRow(ctx, tx, "seq BETWEEN ? AND ?", []any{first, last}, func(row Row) error {
		take(row)
		return nil
	})
}

func eachRow(ctx context.Context, tx *sql.Tx, where string, args []any, take func(Row) error) error {
	return each(ctx, tx, "SELECT seq, project, imported, id, source, steps FROM conversations WHERE "+where, args, func(rows *sql.Rows) error {
		var row Row
		var stored []byte
		if err := rows.Scan(&row.seq, &row.project, &row.imported, &row.ID, &row.Source, &stored); err != nil {
			return err
		}
		if err := json.Unmarshal(stored, &row.Steps); err != nil {
			return err
		}
		return take(row)
	})
}

func each(ctx context.Context, tx *sql.Tx, query string, args []any, scan func(*sql.Rows) error) error {
	rows, err := tx.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// execAll runs statements that take the same arguments.
func execAll(ctx context.Context, tx *sql.Tx, statements []string, args ...any) error {
	for _, statement := range statements {
		if _, err := tx.ExecContext(ctx, statement, args...); err != nil {
			return err
		}
	}
	return nil
}
