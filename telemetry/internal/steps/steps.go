// Package steps keeps the table of conversations. Its functions run inside the blackboard's transactions.
package steps

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"dissonance/telemetry/internal/conversation"
)

// A Part is what one transcript holds of one conversation, ready to be stored.
type Part struct {
	conversation.Conversation
	encoded []byte
}

// NewPart takes steps that have been redacted and cut. There must be one at least.
func NewPart(c conversation.Conversation) Part {
	slices.SortStableFunc(c.Steps, func(a, b conversation.Step) int { return a.Time.Compare(b.Time) })
	encoded, _ := json.Marshal(c.Steps) // a step's time was checked when it was read
	return Part{c, encoded}
}

// Put stores a part. What an earlier reading of the same transcript gave is kept too.
func Put(ctx context.Context, tx *sql.Tx, project int64, part Part, now time.Time) error {
	opening := part.Steps[0].ID
	earlier := conversation.Conversation{ID: part.ID, Source: part.Source}
	var stored []byte
	err := tx.QueryRowContext(ctx, "SELECT steps FROM conversations WHERE project = ? AND id = ? AND opening = ?", project, part.ID, opening).Scan(&stored)
	if err == nil {
		err = json.Unmarshal(stored, &earlier.Steps)
		part = NewPart(conversation.Join([]conversation.Conversation{part.Conversation, earlier})[0])
	}
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	const put = "INSERT OR REPLACE INTO conversations (project, id, opening, source, since, until, imported, steps) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
	_, err = tx.ExecContext(ctx, put, project, part.ID, opening, part.Source, part.Start().UnixMilli(), part.End().UnixMilli(), now.UnixMilli(), string(part.encoded))
	return err
}

// Load returns, whole, each conversation of a project that has a step from since until until.
func Load(ctx context.Context, tx *sql.Tx, project int64, since, until time.Time) ([]conversation.Conversation, error) {
	const query = `SELECT id, source, steps FROM conversations WHERE project = ?1 AND id IN (
		SELECT id FROM conversations WHERE project = ?1 AND until >= ?2 AND since < ?3) ORDER BY id, opening`
	rows, err := tx.QueryContext(ctx, query, project, since.UnixMilli(), until.UnixMilli())
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var parts []conversation.Conversation
	for rows.Next() {
		var part conversation.Conversation
		var stored []byte
		if err := rows.Scan(&part.ID, &part.Source, &stored); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(stored, &part.Steps); err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return conversation.Join(parts), rows.Err()
}
