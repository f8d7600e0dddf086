package analysis

import (
	"context"

	"dissonance/telemetry"
)

// Explain lists the events and cases behind a figure or signal of a window: the latest limit of each, or all if it is 0.
func (p Project) Explain(ctx context.Context, window telemetry.Window, id string, limit int) (telemetry.Explanation, error) {
	result := telemetry.Explanation{ID: id, Events: []telemetry.Event{}}
	err := p.read(ctx, func(r reading) error {
		census, err := r.census(ctx, window)
		if err != nil {
			return err
		}
		selection, err := census.Explain(census.Retrospective(), id)
		if err != nil {
			return err
		}
		result.Summary, result.TotalCases, result.Cases = selection.Summary, len(selection.Cases), selection.Cases
		if limit > 0 {
			result.Cases = result.Cases[max(0, result.TotalCases-limit):]
		}
		take := func(e telemetry.Event) {
			if selection.Match != nil && !selection.Match(e) {
				return
			}
			if result.Total++; limit > 0 && result.Total > limit {
				result.Events = result.Events[1:]
			}
			result.Events = append(result.Events, e)
		}
		if selection.Match != nil {
			return r.All(ctx, window, take)
		}
		return r.Named(ctx, selection.IDs, take)
	})
	return result, err
}
