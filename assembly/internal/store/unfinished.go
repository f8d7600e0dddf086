package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"dissonance/assembly/run"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
)

// Unfinished returns the id of a project's newest run of a protocol that can be resumed and whose spec is wanted, or else "".
func Unfinished(ctx context.Context, board *blackboard.Board, project int64, protocol run.Protocol, wanted func(spec []byte) bool) (id string, err error) {
	return Newest(ctx, board, project, func(r run.Run) bool { return r.Protocol == protocol && r.Status.Resumable() },
		func(_ run.Run, spec []byte) bool { return wanted(spec) })
}

// Newest returns the id of a project's newest run that is of a kind and is wanted for its spec, or else "".
func Newest(ctx context.Context, board *blackboard.Board, project int64, kind func(run.Run) bool, wanted func(r run.Run, spec []byte) bool) (id string, err error) {
	err = board.Read(ctx, func(tx *sql.Tx) error {
		runs, err := query(ctx, tx, Filter{Project: project})
		for _, r := range runs {
			var spec []byte
			if err != nil || id != "" || !kind(r) {
				continue
			}
			if err = tx.QueryRowContext(ctx, "SELECT spec FROM runs WHERE id = ?", r.ID).Scan(&spec); err == nil && wanted(r, spec) {
				id = r.ID
			}
		}
		return err
	})
	return id, err
}

// Undecided lists the windows of a project's assemblies that await a decision or may come to. One that
// stopped short is left out once a later window has had a run, as a pending one would have been superseded.
func Undecided(ctx context.Context, board *blackboard.Board, project int64) (windows []telemetry.Window, err error) {
	const query = `SELECT spec -> 'window' FROM runs r WHERE project_id = ?1 AND protocol = 'assembly' AND (
		status IN ('pending', 'queued', 'running') OR status IN ('interrupted', 'seat-unfilled', 'failed') AND NOT EXISTS (
			SELECT 1 FROM runs WHERE project_id = ?1 AND protocol = 'assembly' AND status != 'cancelled' AND seq > r.seq AND until > r.until))`
	err = board.Read(ctx, func(tx *sql.Tx) error {
		texts, err := column[[]byte](ctx, tx, query, project)
		windows = make([]telemetry.Window, len(texts))
		for i, text := range texts {
			err = errors.Join(err, json.Unmarshal(text, &windows[i]))
		}
		return err
	})
	return windows, err
}
