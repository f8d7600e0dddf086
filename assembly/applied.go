package assembly

import (
	"cmp"
	"context"
	"time"

	"dissonance/assembly/internal/ledger"
	"dissonance/assembly/run"
	"dissonance/telemetry/blackboard"
)

// Apply records that ratified packages of a run are in place, which starts their review period.
// Naming none means all that were ratified, and by is who says so.
//
// The zero time means now, and leaves alone a package that was applied before. Any other time replaces the one on record.
func Apply(ctx context.Context, board *blackboard.Board, runID string, packages []int, at time.Time, by string) error {
	if err := ledger.Apply(ctx, board, runID, packages, cmp.Or(at, time.Now()), by, !at.IsZero()); err != nil {
		return err
	}
	return ledger.Preserve(ctx, board, runID)
}

// Ratified lists a project's ratified packages, newest run first, as they are on record. It measures nothing.
func Ratified(ctx context.Context, board *blackboard.Board, project blackboard.Project) ([]run.Entry, error) {
	record, err := ledger.Read(ctx, board, project.ID, time.Now())
	return record.Outcomes, err
}

// Backlog names what awaits a decision in a project, and what is ratified but not applied. It is cheap enough for a hook.
func Backlog(ctx context.Context, board *blackboard.Board, project blackboard.Project) (run.Backlog, error) {
	return ledger.Backlog(ctx, board, project.ID)
}
