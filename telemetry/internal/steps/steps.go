// Package steps keeps the tables of conversations: their text, how long it is kept, and whether it may be.
// Its functions run inside the blackboard's transactions.
package steps

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"dissonance/telemetry/internal/conversation"
)

// Load returns, whole, each conversation of a project that has a step from since until until.
func Load(ctx context.Context, tx *sql.Tx, project int64, since, until time.Time) ([]conversation.Conversation, error) {
	const where = "project = ?1 AND id IN (SELECT id FROM conversations WHERE project = ?1 AND until >= ?2 AND since < ?3) ORDER BY id, opening"
	var parts []conversation.Conversation
	err := eachPart(ctx, tx, where, []any{project, since.UnixMilli(), until.UnixMilli()}, func(part conversation.Conversation) error {
		parts = append(parts, part)
		return nil
	})
	return conversation.Join(parts), err
}

// Parts passes on all of a project's parts as they are stored, oldest first.
func Parts(ctx context.Context, tx *sql.Tx, project int64, take func(conversation.Conversation) error) error {
	return eachPart(ctx, tx, "project = ? ORDER BY until, since, id, opening", []any{project}, take)
}

func eachPart(ctx context.Context, tx *sql.Tx, where string, args []any, take func(conversation.Conversation) error) error {
	return each(ctx, tx, "SELECT id, source, steps FROM conversations WHERE "+where, args, func(rows *sql.Rows) error {
		var part conversation.Conversation
		var stored []byte
		if err := rows.Scan(&part.ID, &part.Source, &stored); err != nil {
			return err
		}
		if err := json.Unmarshal(stored, &part.Steps); err != nil {
			return err
		}
		return take(part)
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
