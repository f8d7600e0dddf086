package blackboard

import (
	"context"
	"database/sql"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"dissonance/configs"
	"dissonance/telemetry"
)

// Retrospective computes a project's retrospective from one state of its events.
// It reads the window and the few before it, so older history does not slow it.
func (b *Board) Retrospective(ctx context.Context, project Project, window telemetry.Window, settings configs.Settings) (telemetry.Retrospective, error) {
	window = telemetry.Window{Since: window.Since.Truncate(time.Millisecond), Until: window.Until.Truncate(time.Millisecond)}
	census, err := telemetry.NewCensus(window, settings)
	if err != nil {
		return telemetry.Retrospective{}, err
	}
	// The parts are read side by side, each in a transaction of its own.
	parts := censusParts(census, window)
	revisions := make([]string, len(parts))
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(3)
	for i, part := range parts {
		group.Go(func() error {
			return b.Read(running, func(tx *sql.Tx) error {
				const revision = "SELECT coalesce(max(state), '') FROM marks WHERE project = ? AND source = 'revision'"
				if err := tx.QueryRowContext(running, revision, project.ID).Scan(&revisions[i]); err != nil {
					return err
				}
				return part(running, newSnapshot(tx, project))
			})
		})
	}
	if err = group.Wait(); err == nil && len(slices.Compact(revisions)) > 1 {
		// Someone wrote meanwhile, so the parts may disagree.
		err = b.Read(ctx, func(tx *sql.Tx) (err error) {
			census, err = newSnapshot(tx, project).census(ctx, window, settings)
			return err
		})
	}
	if err != nil {
		return telemetry.Retrospective{}, err
	}
	return census.Retrospective(), nil
}

// revise notes that a project's events have changed.
func revise(ctx context.Context, tx *sql.Tx, project Project) error {
	_, err := tx.ExecContext(ctx, "INSERT INTO marks VALUES (?, 'revision', '1') ON CONFLICT DO UPDATE SET state = state + 1", project.ID)
	return err
}

// census takes a whole census within the one snapshot.
func (s *snapshot) census(ctx context.Context, window telemetry.Window, settings configs.Settings) (*telemetry.Census, error) {
	census, err := telemetry.NewCensus(window, settings)
	if err != nil {
		return nil, err
	}
	for _, part := range censusParts(census, window) {
		if err := part(ctx, s); err != nil {
			return nil, err
		}
	}
	return census, nil
}

// censusParts are the reads that feed a census, the slowest first. They may run in any order, or at once.
func censusParts(census *telemetry.Census, window telemetry.Window) []func(context.Context, *snapshot) error {
	var turn sync.Mutex
	history := telemetry.Window{Since: window.Back(telemetry.EarlierWindows).Since, Until: window.Until}
	parts := []func(context.Context, *snapshot) error{
		func(ctx context.Context, s *snapshot) error {
			return s.reviews(ctx, history, locked(&turn, census.Review))
		},
		func(ctx context.Context, s *snapshot) error {
			return s.notable(ctx, history, window.Since, locked(&turn, census.Add))
		},
		func(ctx context.Context, s *snapshot) error {
			return s.tally(ctx, window, locked(&turn, func(t telemetry.Tally) { census.Tally(0, t) }))
		},
	}
	for back := 1; back <= telemetry.EarlierWindows; back++ {
		parts = append(parts, func(ctx context.Context, s *snapshot) error {
			return s.skim(ctx, window.Back(back), locked(&turn, func(t telemetry.Tally) { census.Tally(back, t) }))
		})
	}
	return parts
}

func locked[T any](turn *sync.Mutex, take func(T)) func(T) {
	return func(value T) {
		turn.Lock()
		defer turn.Unlock()
		take(value)
	}
}
