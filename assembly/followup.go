package assembly

import (
	"context"
	"fmt"
	"slices"
	"time"

	"dissonance/assembly/internal/ledger"
	"dissonance/assembly/internal/store"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
	"dissonance/telemetry/ingest"
)

// FollowUp notices a project's applied changes, measures those whose review period
// has passed by now, and returns what has lately become of its decisions. It imports nothing.
func FollowUp(ctx context.Context, board *blackboard.Board, project blackboard.Project, settings configs.Settings, now time.Time) (run.News, error) {
	entries, err := ledger.Follow(ctx, board, project, settings, now)
	return ledger.News(entries, now), err
}

// Ledger follows up every project, and returns the outcomes, believability and the seat's record as they stood at now.
func Ledger(ctx context.Context, board *blackboard.Board, settings configs.Settings, now time.Time) (run.Ledger, error) {
	recommended, err := store.List(ctx, board, store.Filter{Recommended: true})
	if err != nil {
		return run.Ledger{}, err
	}
	projects, err := board.Projects(ctx)
	if err != nil {
		return run.Ledger{}, err
	}
	var warnings []string
	for _, project := range projects {
		if slices.ContainsFunc(recommended, func(r run.Run) bool { return r.Root == project.Root && r.Status == run.Ratified }) {
			if err := catchUp(ctx, board, project, settings, now); err != nil {
				warnings = append(warnings, fmt.Sprintf("%s was not followed up: %s", project.Root, err))
			}
		}
	}
	book, err := ledger.Read(ctx, board, 0, now)
	book.Seat, book.Warnings = ledger.SeatRecord(recommended, book.Outcomes, settings.Ledger, now), warnings
	return book, err
}

// catchUp imports a project's events before anything is measured, and only if something is waiting to be.
func catchUp(ctx context.Context, board *blackboard.Board, project blackboard.Project, settings configs.Settings, now time.Time) error {
	book, err := ledger.Read(ctx, board, project.ID, now)
	due := slices.DeleteFunc(book.Outcomes, func(e run.Entry) bool { return e.Result != run.Waiting || e.Due.After(now) })
	var reviews []telemetry.Window
	for _, e := range due {
		if e.Metric.Kind.OfCommits() && !e.Applied.IsZero() {
			reviews = append(reviews, telemetry.Window{Since: e.Applied, Until: e.Due})
		}
	}
	if err == nil && len(due) > 0 {
		_, err = ingest.SyncDiffs(ctx, board, project, settings, reviews)
	}
	if err == nil {
		_, err = ledger.Follow(ctx, board, project, settings, now)
	}
	return err
}
