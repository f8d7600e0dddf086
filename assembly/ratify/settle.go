package ratify

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"dissonance/assembly/internal/store"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry/blackboard"
)

// Settle records how ratified packages of a run turned out, and returns their numbers. They may
// go unnamed only if the run has just one. Settling again replaces the outcome and keeps the old row.
func Settle(ctx context.Context, board *blackboard.Board, id string, packages []int, result run.Outcome) ([]int, error) {
	if !slices.Contains([]run.Outcome{run.Win, run.Mixed, run.Loss}, result) {
		return nil, configs.Invalidf("the outcome is win, mixed or loss, not %q", result)
	}
	packages = slices.Compact(slices.Sorted(slices.Values(packages)))
	err := board.Write(ctx, func(tx *sql.Tx) error {
		r, err := store.GetIn(ctx, tx, id)
		if err == nil {
			err = store.RequireRatified(r, packages, "settled")
		}
		switch {
		case err != nil:
			return err
		case len(packages) == 0 && len(r.Decision.Packages) > 1:
			return configs.Invalidf("run %s has the ratified packages %v; say which with --package", r.ID, r.Decision.Packages)
		case len(packages) == 0:
			packages = r.Decision.Packages
		}
		for _, number := range packages {
			_, err := tx.ExecContext(ctx, "INSERT INTO settlements (run_id, package, result, time, settler) VALUES (?, ?, ?, ?, ?)",
				r.ID, number, result, time.Now().UnixMilli(), whoAmI())
			if err != nil {
				return err
			}
		}
		return nil
	})
	return packages, err
}
