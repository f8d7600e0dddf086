package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"dissonance/assembly/run"
	"dissonance/telemetry/blackboard"
)

// Step returns the value that a finished step left, or nil.
func (c *Claim) Step(ctx context.Context, name string) (value json.RawMessage, err error) {
	err = c.board.Read(ctx, func(tx *sql.Tx) error {
		return tx.QueryRowContext(ctx, "SELECT value FROM steps WHERE run_id = ? AND name = ?", c.ID, name).Scan((*[]byte)(&value))
	})
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return value, err
}

// SaveStep journals what a step came to.
func (c *Claim) SaveStep(ctx context.Context, name string, value json.RawMessage) error {
	return c.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, "INSERT INTO steps (run_id, name, value) VALUES (?, ?, ?)", c.ID, name, string(value))
		return err
	})
}

// SaveCall journals a model call.
func (c *Claim) SaveCall(ctx context.Context, call run.Call) error {
	text, err := json.Marshal(call)
	if err != nil {
		return err
	}
	return c.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `
			INSERT INTO calls (run_id, prompt_tokens, output_tokens, seconds, dollars, call) VALUES (?, ?, ?, ?, ?, ?)`,
			c.ID, call.PromptTokens, call.OutputTokens, call.Seconds, call.Dollars, string(text))
		return err
	})
}

// Calls returns a run's model calls in the order they finished.
func Calls(ctx context.Context, board *blackboard.Board, id string) (calls []run.Call, err error) {
	err = board.Read(ctx, func(tx *sql.Tx) error {
		calls, err = callsIn(ctx, tx, id)
		return err
	})
	return calls, err
}

func callsIn(ctx context.Context, tx *sql.Tx, id string) ([]run.Call, error) {
	calls := []run.Call{}
	err := blackboard.Each(ctx, tx, "SELECT call FROM calls WHERE run_id = ? ORDER BY seq", []any{id}, func(rows *sql.Rows) error {
		var text []byte
		var call run.Call
		if err := rows.Scan(&text); err != nil {
			return err
		}
		err := json.Unmarshal(text, &call)
		calls = append(calls, call)
		return damaged(id, err)
	})
	return calls, err
}
