package analysis

import (
	"context"

	"dissonance/telemetry"
	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/detect"
	"dissonance/telemetry/internal/history"
)

// Evaluator judges checks on a window and the four before it. Unseen says why some of their conversations cannot be read.
func (p Project) Evaluator(ctx context.Context, window telemetry.Window) (evaluator *check.Evaluator, unseen string, err error) {
	window = asStored(window)
	span, past := telemetry.Window{Since: window.Back(check.EarlierWindows).Since, Until: window.Until}, history.New(nil)
	err = p.read(ctx, func(r reading) (err error) {
		if past.Material, err = r.material(ctx, span, span, detect.Conversations|detect.Patches|detect.States); err != nil {
			return err
		}
		return r.Commits(ctx, span, func(e telemetry.Event) {
			past.Add(history.Event{ID: e.ID, Time: e.Time, Kind: history.Kind(e.Kind), Subject: e.Subject, Detail: e.Detail, Commit: e.Commit, Files: e.Files, Size: e.Size, Ref: e.Ref})
		})
	})
	past.Link()
	return past.Evaluator(), past.Unseen, err
}
