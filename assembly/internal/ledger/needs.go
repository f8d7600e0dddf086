package ledger

import (
	"context"
	"time"

	"dissonance/assembly/run"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
)

// Baseline is a run's window with those that it was compared with.
func Baseline(window telemetry.Window) telemetry.Window {
	return telemetry.Window{Since: window.Back(telemetry.EarlierWindows).Since, Until: window.Until}
}

// Needs lists the periods whose events a project's follow-ups have yet to be measured on.
func Needs(ctx context.Context, board *blackboard.Board, project int64, now time.Time) (periods []telemetry.Window, err error) {
	b, err := open(ctx, board, project)
	for _, c := range b.changes() {
		if !c.measurable() || b.over(c, now) {
			continue
		}
		// Untreated signals are looked for in the baseline's windows, and each of those has a baseline of its own.
		period := telemetry.Window{Since: c.peak().Back(2 * telemetry.EarlierWindows).Since, Until: c.peak().Until}
		if applied, ok := b.applied[c.id()]; ok && c.Action != run.Tune {
			period.Until = c.review(applied.time).Until
		}
		periods = append(periods, period)
	}
	return periods, err
}

// over reports whether a package has its outcome, or can get none from events.
func (b book) over(c change, now time.Time) bool {
	if _, settled := b.settled[c.id()]; settled || c.Metric.Kind == forced || !b.withdrawn[c.id()].undone.IsZero() {
		return true
	}
	applied, ok := b.applied[c.id()]
	m, measured := b.measured[c.id()]
	switch {
	case !ok || !measured || !m.due.Equal(c.review(applied.time).Until):
		return false
	case c.Action == run.Tune: // it is computed again whenever the settings change, until it has worked
		return m.Result == run.Win
	}
	// One that could not be measured gets as long again, in which events may yet arrive.
	return m.Result != run.Waiting || now.After(m.due.AddDate(0, 0, c.Metric.ReviewDays))
}
