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
	"dissonance/telemetry/blackboard"
	"dissonance/telemetry/ingest"
)

// FollowUp notices a project's applied changes, measures those whose review period
// has passed by now, and returns what has lately become of its decisions. It imports only conversations whose text it needs again.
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
	record, err := ledger.Read(ctx, board, 0, now)
	record.Seat, record.Warnings = ledger.SeatRecord(recommended, record.Outcomes, settings.Ledger, now), warnings
	if err == nil {
		record.Seat.Agreement, err = agreements(ctx, board, projects, now)
	}
	return record, err
}

// ViewLedger is [Ledger] for a page: it measures what is due on what is there, and writes nothing. With no project named it is of all.
func ViewLedger(ctx context.Context, board *blackboard.Board, settings configs.Settings, now time.Time, projects ...blackboard.Project) (run.Ledger, error) {
	recommended, err := store.List(ctx, board, store.Filter{Recommended: true})
	if err == nil && len(projects) == 0 {
		projects, err = board.Projects(ctx)
	}
	if err != nil {
		return run.Ledger{}, err
	}
	record, err := ledger.Look(ctx, board, projects, settings, now)
	record.Seat = ledger.SeatRecord(recommended, record.Outcomes, settings.Ledger, now)
	if err == nil {
		record.Seat.Agreement, err = agreements(ctx, board, projects, now)
	}
	return record, err
}

// ViewNews is [FollowUp] for a page, and writes nothing.
func ViewNews(ctx context.Context, board *blackboard.Board, project blackboard.Project, settings configs.Settings, now time.Time) (run.News, error) {
	record, err := ledger.Look(ctx, board, []blackboard.Project{project}, settings, now)
	return ledger.News(record.Outcomes, now), err
}

// catchUp imports a project's events before anything is measured, and only if a review period is over.
func catchUp(ctx context.Context, board *blackboard.Board, project blackboard.Project, settings configs.Settings, now time.Time) error {
	record, err := ledger.Read(ctx, board, project.ID, now)
	if err == nil && slices.ContainsFunc(record.Outcomes, func(e run.Entry) bool { return (e.Result == run.Waiting || e.Reading != nil) && !e.Due.After(now) }) {
		_, err = ingest.Sync(ctx, board, project, settings)
	}
	if err == nil {
		_, err = ledger.Follow(ctx, board, project, settings, now)
	}
	return err
}
