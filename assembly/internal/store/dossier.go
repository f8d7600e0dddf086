package store

import (
	"context"
	"database/sql"
	"encoding/json"

	"dissonance/assembly/run"
	"dissonance/telemetry/blackboard"
)

// A Dossier is all that the blackboard holds of one run, as of one moment.
type Dossier struct {
	run.Run
	// TextHash is the hash of the result as it now stands, and DecidedHash the one that the decision's row names.
	TextHash, DecidedHash string
	// Steps and Calls are in the order they were journalled.
	Steps []Step
	Calls []run.Call
	// FollowedUp are the packages that were said to be applied, or were settled.
	FollowedUp []int
}

// A Step is what a finished step left in the journal.
type Step struct {
	Name  string
	Value json.RawMessage
}

// IDs lists the ids of all runs, oldest first.
func IDs(ctx context.Context, board *blackboard.Board) (ids []string, err error) {
	err = board.Read(ctx, func(tx *sql.Tx) error {
		ids, err = column[string](ctx, tx, "SELECT id FROM runs ORDER BY seq")
		return err
	})
	return ids, err
}

// DossierIn reads all of a run.
func DossierIn(ctx context.Context, tx *sql.Tx, id string) (d Dossier, err error) {
	if d.Run, err = GetIn(ctx, tx, id); err != nil {
		return d, err
	}
	if d.Calls, err = callsIn(ctx, tx, id); err != nil {
		return d, err
	}
	if d.TextHash, err = StoredHash(ctx, tx, id); err != nil {
		return d, err
	}
	const followed = "SELECT package FROM settlements WHERE run_id = ?1 UNION SELECT package FROM applications WHERE run_id = ?1"
	if d.FollowedUp, err = column[int](ctx, tx, followed, id); err != nil {
		return d, err
	}
	if err = tx.QueryRowContext(ctx, "SELECT coalesce(max(hash), '') FROM decisions WHERE run_id = ?", id).Scan(&d.DecidedHash); err != nil {
		return d, err
	}
	err = blackboard.Each(ctx, tx, "SELECT name, value FROM steps WHERE run_id = ? ORDER BY rowid", []any{id}, func(rows *sql.Rows) error {
		var step Step
		err := rows.Scan(&step.Name, (*[]byte)(&step.Value))
		d.Steps = append(d.Steps, step)
		return err
	})
	return d, err
}

func column[T any](ctx context.Context, tx *sql.Tx, query string, args ...any) (values []T, err error) {
	err = blackboard.Each(ctx, tx, query, args, func(rows *sql.Rows) error {
		var value T
		err := rows.Scan(&value)
		values = append(values, value)
		return err
	})
	return values, err
}
