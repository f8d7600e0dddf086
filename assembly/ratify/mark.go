package ratify

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"

	"dissonance/assembly/internal/store"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
)

// Mark records what a person calls some of a run's cases, by their numbers in its docket: all of them, or none.
// The marks belong to the project, and the run stays as it is.
func Mark(ctx context.Context, board *blackboard.Board, id string, calls map[int]telemetry.Called) error {
	return board.Write(ctx, func(tx *sql.Tx) error {
		r, err := store.GetIn(ctx, tx, id)
		if err != nil {
			return err
		}
		if r.Status.Active() || r.Status.Resumable() {
			return configs.Invalidf("run %s is %s, so its cases may still change; mark them once it has finished", r.ID, r.Status)
		}
		docket := r.Docket(nil, configs.Signals{})
		for _, number := range slices.Sorted(maps.Keys(calls)) {
			c, _, err := docket.Case(number)
			if err == nil {
				err = insertMark(ctx, tx, r, c, calls[number])
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func insertMark(ctx context.Context, tx *sql.Tx, r run.Run, c run.ListedCase, called telemetry.Called) error {
	const insert = `INSERT INTO case_marks (project, kind, subject, id, conversation, happened, called, time, seat, belief, doubted, counted)
		SELECT project_id, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ? FROM runs WHERE id = ?`
	key := c.Signal.KeyOf(c.Case)
	_, err := tx.ExecContext(ctx, insert, key.Kind, key.Subject, key.ID, c.Conversation, c.Time.UnixMilli(), string(called), time.Now().UnixMilli(),
		r.Seat.Model, c.Belief, c.Doubted, c.Counted, r.ID)
	return err
}
