package store

import (
	"context"
	"database/sql"
	"slices"

	"dissonance/assembly/run"
	"dissonance/telemetry/blackboard"
)

// Unfinished returns the id and spec of a project's newest run of a protocol, if that run can be resumed.
func Unfinished(ctx context.Context, board *blackboard.Board, project int64, protocol run.Protocol) (id string, spec []byte, err error) {
	err = board.Read(ctx, func(tx *sql.Tx) error {
		runs, err := query(ctx, tx, Filter{Project: project})
		i := slices.IndexFunc(runs, func(r run.Run) bool { return r.Protocol == protocol })
		if err != nil || i < 0 || !runs[i].Status.Resumable() {
			return err
		}
		id = runs[i].ID
		return tx.QueryRowContext(ctx, "SELECT spec FROM runs WHERE id = ?", id).Scan(&spec)
	})
	return id, spec, err
}
