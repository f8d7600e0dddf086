package steps

import (
	"context"
	"database/sql"
	"strings"

	"dissonance/telemetry/internal/erase"
)

// Eraser reads the list of what is forgotten. All text passes through it on its way into the blackboard.
func Eraser(ctx context.Context, tx *sql.Tx) (*erase.Eraser, error) {
	var salt []byte
	if err := tx.QueryRowContext(ctx, "SELECT salt FROM custody").Scan(&salt); err != nil {
		return nil, err
	}
	eraser := erase.New(salt)
	return eraser, each(ctx, tx, "SELECT digest, length, hint, whole FROM forgotten", nil, func(rows *sql.Rows) error {
		var entry erase.Entry
		var digest []byte
		err := rows.Scan(&digest, &entry.Length, &entry.Hint, &entry.Whole)
		copy(entry.Digest[:], digest)
		eraser.Add(entry)
		return err
	})
}

// Remember adds to the list of what is forgotten.
func Remember(ctx context.Context, tx *sql.Tx, entries []erase.Entry) error {
	for _, entry := range entries {
		const add = "INSERT OR IGNORE INTO forgotten (digest, length, hint, whole) VALUES (?, ?, ?, ?)"
		if _, err := tx.ExecContext(ctx, add, entry.Digest[:], entry.Length, entry.Hint, entry.Whole); err != nil {
			return err
		}
	}
	return nil
}

// Named lists the first two conversations, of any project, whose ids start with a prefix.
func Named(ctx context.Context, tx *sql.Tx, prefix string) (ids []string, err error) {
	const query = `SELECT conversation FROM (SELECT conversation FROM origins UNION SELECT conversation FROM events WHERE conversation != '')
		WHERE substr(conversation, 1, length(?1)) = ?1 ORDER BY conversation LIMIT 2`
	err = each(ctx, tx, query, []any{prefix}, func(rows *sql.Rows) error {
		ids = append(ids, "")
		return rows.Scan(&ids[len(ids)-1])
	})
	return ids, err
}

// IDsOf lists the ids of a conversation's steps and events, expired ones too. A copy of it has the same.
func IDsOf(ctx context.Context, tx *sql.Tx, id string) (ids []string, err error) {
	err = eachRow(ctx, tx, "id = ?", []any{id}, func(row Row) error {
		for _, step := range row.Steps {
			ids = append(ids, step.ID)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	// A run's examples name an event by the end of its id.
	const others = `SELECT step_ids FROM expired WHERE conversation = ?1
		UNION ALL SELECT id || iif(length(id) > 16, char(10) || substr(id, -8), '') FROM events WHERE conversation = ?1`
	err = each(ctx, tx, others, []any{id}, func(rows *sql.Rows) error {
		var lines string
		err := rows.Scan(&lines)
		ids = append(ids, strings.Split(lines, "\n")...)
		return err
	})
	return ids, err
}

// Drop removes what is kept about a conversation beside its text, so that nothing has it read again.
func Drop(ctx context.Context, tx *sql.Tx, id string) error {
	return execAll(ctx, tx, []string{"DELETE FROM origins WHERE conversation = ?", "DELETE FROM expired WHERE conversation = ?"}, id)
}
