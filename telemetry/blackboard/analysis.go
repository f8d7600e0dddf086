package blackboard

import (
	"context"

	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/internal/analysis"
)

// Retrospective computes a project's retrospective from one state of its events.
// It reads the window and the few before it, so older history does not slow it.
func (b *Board) Retrospective(ctx context.Context, project Project, window telemetry.Window, settings configs.Settings) (telemetry.Retrospective, error) {
	return analysis.Of(b, project.ID, settings).Retrospective(ctx, window)
}

// Explain lists the events behind a figure or signal of a retrospective: the latest limit of them, or all if it is 0.
func (b *Board) Explain(ctx context.Context, project Project, window telemetry.Window, settings configs.Settings, id string, limit int) (telemetry.Explanation, error) {
	return b.ExplainPage(ctx, project, window, settings, id, 0, limit)
}

// ExplainPage is [Board.Explain] that passes over the latest skip events.
func (b *Board) ExplainPage(ctx context.Context, project Project, window telemetry.Window, settings configs.Settings, id string, skip, limit int) (telemetry.Explanation, error) {
	return analysis.Of(b, project.ID, settings).Explain(ctx, window, id, max(0, skip), max(0, limit))
}

// Measure counts a metric again, from one state of a project's events. Where
// the history ends within the review period, the series holds only its gap.
func (b *Board) Measure(ctx context.Context, project Project, probe telemetry.Probe, settings configs.Settings) (telemetry.Series, error) {
	return analysis.Of(b, project.ID, settings).Measure(ctx, probe)
}
