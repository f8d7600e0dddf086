package assembly

import (
	"context"
	"time"

	"dissonance/assembly/internal/ledger"
	"dissonance/assembly/internal/store"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
)

// Prune removes a project's events and conversations from before a time. It keeps the periods that an undecided
// run or a follow-up still needs. What any other run showed is frozen in it, so its events can go.
func Prune(ctx context.Context, board *blackboard.Board, project blackboard.Project, before time.Time, dryRun bool) (blackboard.Pruned, error) {
	return board.PruneAround(ctx, project, before, dryRun, func() ([]telemetry.Window, error) {
		undecided, err := store.Undecided(ctx, board, project.ID)
		if err != nil {
			return nil, err
		}
		needed, err := ledger.Needs(ctx, board, project.ID, time.Now())
		for _, window := range undecided {
			needed = append(needed, ledger.Baseline(window))
		}
		return needed, err
	})
}
