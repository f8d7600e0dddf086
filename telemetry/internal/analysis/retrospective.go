package analysis

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"dissonance/telemetry"
	"dissonance/telemetry/internal/detect"
)

// Retrospective computes the retrospective of a window from one state of the project.
func (p Project) Retrospective(ctx context.Context, window telemetry.Window) (telemetry.Retrospective, error) {
	window = asStored(window)
	census, err := telemetry.NewCensus(window, p.settings)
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
			return p.read(running, func(r reading) (err error) {
				if revisions[i], err = r.Revision(running); err != nil {
					return err
				}
				return part(running, r)
			})
		})
	}
	if err = group.Wait(); err == nil && len(slices.Compact(revisions)) > 1 {
		// Someone wrote meanwhile, so the parts may disagree.
		err = p.read(ctx, func(r reading) (err error) {
			census, err = r.census(ctx, window)
			return err
		})
	}
	if err != nil {
		return telemetry.Retrospective{}, err
	}
	return census.Retrospective(), nil
}

// asStored gives a window the precision of stored times.
func asStored(w telemetry.Window) telemetry.Window {
	return telemetry.Window{Since: w.Since.Truncate(time.Millisecond).UTC(), Until: w.Until.Truncate(time.Millisecond).UTC()}
}

// census takes a whole census within the one transaction.
func (r reading) census(ctx context.Context, window telemetry.Window) (*telemetry.Census, error) {
	census, err := telemetry.NewCensus(window, r.settings)
	if err != nil {
		return nil, err
	}
	for _, part := range censusParts(census, window) {
		if err := part(ctx, r); err != nil {
			return nil, err
		}
	}
	return census, nil
}

// censusParts are the reads that feed a census, the slowest first. They may run in any order, or at once.
func censusParts(census *telemetry.Census, window telemetry.Window) []func(context.Context, reading) error {
	var turn sync.Mutex
	span := telemetry.Window{Since: window.Back(telemetry.EarlierWindows).Since, Until: window.Until}
	parts := []func(context.Context, reading) error{
		func(ctx context.Context, r reading) error {
			material, err := r.material(ctx, span, window, detect.Conversations|detect.Patches|detect.States)
			locked(&turn, census.Read)(material)
			return err
		},
		func(ctx context.Context, r reading) error {
			return r.Reviews(ctx, span, locked(&turn, census.Review))
		},
		func(ctx context.Context, r reading) error {
			return r.Notable(ctx, span, window.Since, locked(&turn, census.Add))
		},
		func(ctx context.Context, r reading) error {
			return r.Tally(ctx, window, locked(&turn, func(t telemetry.Tally) { census.Tally(0, t) }))
		},
	}
	for back := 1; back <= telemetry.EarlierWindows; back++ {
		parts = append(parts, func(ctx context.Context, r reading) error {
			return r.Skim(ctx, window.Back(back), locked(&turn, func(t telemetry.Tally) { census.Tally(back, t) }))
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
