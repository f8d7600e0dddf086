package store

import (
	"context"
	"database/sql"

	"dissonance/assembly/run"
	"dissonance/telemetry/blackboard"
)

// Unfinished returns the id of a project's newest run of a protocol that can be resumed and whose spec is wanted, or else "".
func Unfinished(ctx context.Context, board *blackboard.Board, project int64, protocol run.Protocol, wanted func(spec []byte) bool) (id string, err error) {
	err = board.Read(ctx, func(tx *sql.Tx) error {
		runs, err := query(ctx, tx, Filter{Project: project})
		for _, r := range runs {
			var spec []byte
			if err != nil || id != "" || r.Protocol != protocol || !r.Status.Resumable() {
				continue
			}
			if err = tx.QueryRowContext(ctx, "SELECT spec FROM runs WHERE id = ?", r.ID).Scan(&spec); err == nil && wanted(spec) {
				id = r.ID
			}
		}
		return err
	})
	return id, err
}
