package analysis

import (
	"context"

	"dissonance/telemetry"
	"dissonance/telemetry/internal/count"
)

// Explain lists the events and cases behind a figure or signal of a window.
// Of each it passes over the latest skip, and gives the latest limit of the rest, or all if that is 0.
func (p Project) Explain(ctx context.Context, window telemetry.Window, id string, skip, limit int) (telemetry.Explanation, error) {
	window = asStored(window)
	x := telemetry.Explanation{ID: id, Events: []telemetry.Event{}, Skip: skip}
	err := p.read(ctx, func(r reading) error {
		census, err := r.census(ctx, window)
		if err != nil {
			return err
		}
		x.Retrospective = census.Retrospective()
		selection, err := census.Explain(x.Retrospective, id)
		if err != nil {
			return err
		}
		x.Summary, x.TotalCases, x.Cases = selection.Summary, len(selection.Cases), page(selection.Cases, skip, limit)
		return r.gather(ctx, &x, selection, limit)
	})
	return x, err
}

// gather counts the selected events, and holds no more of them than may turn out to be asked for.
func (r reading) gather(ctx context.Context, x *telemetry.Explanation, selection telemetry.Selection, limit int) (err error) {
	tasks := map[string]bool{}
	take := func(e telemetry.Event) {
		if selection.Match != nil && !selection.Match(e) {
			return
		}
		if selection.OfTasks {
			tasks[e.Task] = true
		}
		if selection.Tokens != nil {
			x.Tokens += selection.Tokens(e)
		}
		if limit > 0 && len(x.Events)-x.Skip >= limit {
			x.Events = x.Events[1:]
		}
		x.Total, x.Events = x.Total+1, append(x.Events, e)
	}
	if selection.Match != nil {
		err = r.All(ctx, x.Retrospective.Window.Back(selection.Back), take)
	} else {
		err = r.Named(ctx, selection.IDs, take)
	}
	x.Events, x.Tasks = page(x.Events, x.Skip, limit), count.Keys(tasks)
	return err
}

func page[T any](list []T, skip, limit int) []T {
	list = list[:max(0, len(list)-skip)]
	if limit == 0 {
		return list
	}
	return list[max(0, len(list)-limit):]
}
