package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
)

// forced is the kind of metric that the playbook gives a forced run with no signal.
const forced telemetry.SignalKind = "unmeasured"

// A follower measures one project's packages.
type follower struct {
	book
	board    *blackboard.Board
	project  blackboard.Project
	settings configs.Settings
	// seen is the newest event that was on the blackboard before anything was measured.
	seen int64
}

// Follow notices the changes that have been applied, measures those whose review
// period has passed by now, and returns the project's entries as they then stand.
func Follow(ctx context.Context, board *blackboard.Board, project blackboard.Project, settings configs.Settings, now time.Time) ([]run.Entry, error) {
	b, err := open(ctx, board, project.ID)
	if err != nil || len(b.decided) == 0 {
		return nil, err
	}
	f := &follower{book: b, board: board, project: project, settings: settings}
	if err := f.notice(ctx); err != nil {
		return nil, err
	}
	if err := f.doubt(ctx); err != nil {
		return nil, err
	}
	for _, c := range f.changes() {
		if applied, ok := f.applied[c.id()]; ok && c.measurable() {
			if err := f.follow(ctx, c, c.review(applied.time), now); err != nil {
				return nil, fmt.Errorf("cannot follow up package %d of run %s: %w", c.Number, c.from.ID, err)
			}
		}
	}
	return f.at(now).Outcomes, nil
}

// doubt clears the basis of the measurements that events which arrived late could change.
func (f *follower) doubt(ctx context.Context) error {
	oldest := int64(math.MaxInt64)
	for _, m := range f.measured {
		oldest = min(oldest, m.seen)
	}
	seen, earliest, err := f.board.Arrivals(ctx, f.project, oldest)
	if f.seen = seen; err != nil || seen == oldest || len(f.measured) == 0 {
		return err
	}
	return f.board.Write(ctx, func(tx *sql.Tx) error {
		for _, c := range f.changes() {
			m, ok := f.measured[c.id()]
			if !ok {
				continue
			}
			// Events from after the period can show that a source had not stopped.
			if reach := m.due.AddDate(0, 0, c.Metric.ReviewDays); !earliest.IsZero() && (earliest.Before(m.due) || m.Result == run.Waiting && earliest.Before(reach)) {
				m.basis = ""
			}
			m.seen = seen
			if err := f.keep(ctx, tx, c.id(), m); err != nil {
				return err
			}
		}
		return nil
	})
}

func (f *follower) keep(ctx context.Context, tx *sql.Tx, id packageID, m measurement) error {
	text, err := json.Marshal(m.finding)
	if err == nil {
		f.measured[id] = m
		_, err = tx.ExecContext(ctx, "INSERT OR REPLACE INTO measurements VALUES (?, ?, ?, ?, ?, ?)", id.run, id.number, m.due.UnixMilli(), m.basis, m.seen, string(text))
	}
	return err
}

func (f *follower) follow(ctx context.Context, c change, review telemetry.Window, now time.Time) error {
	probe := telemetry.Probe{Metric: c.Metric.Metric, Peak: c.peak(), Review: review, Treated: f.treated(c, review.Until)}
	old, known := f.measured[c.id()]
	known = known && old.due.Equal(review.Until)
	basis := f.basis(c, probe)
	if known && old.basis == basis {
		return nil
	}
	whole, err := f.preserve(ctx, c, review)
	if err != nil || review.Until.After(now) {
		return err
	}
	m := measurement{due: review.Until, seen: f.seen}
	if obstacle := f.obstacle(c, whole); obstacle == "" {
		var lasting bool
		if m.finding, lasting, err = f.measure(ctx, c, probe); lasting {
			m.basis = basis
		}
	} else if m.finding = unmeasured(obstacle); known && old.Result != run.Waiting {
		return nil // it was measured while it still could be
	}
	if err != nil || known && m.basis == "" && m.Why == old.Why {
		return err
	}
	return f.board.Write(ctx, func(tx *sql.Tx) error { return f.keep(ctx, tx, c.id(), m) })
}

// preserve reports whether all that a package is measured on is still there, and keeps it so.
func (f *follower) preserve(ctx context.Context, c change, review telemetry.Window) (whole bool, err error) {
	if whole, err = f.board.Preserve(ctx, f.project, Baseline(c.peak())); err != nil || !whole || c.Action == run.Tune {
		return whole, err
	}
	return f.board.Preserve(ctx, f.project, review)
}

// basis identifies all that a measurement depends on, but for the events.
func (f *follower) basis(c change, probe telemetry.Probe) string {
	text := fmt.Sprint(probe.Review.Since.UnixMilli(), c.Action == run.Tune && f.silenced(c))
	for _, subject := range slices.Sorted(maps.Keys(probe.Treated)) {
		text += fmt.Sprintf(" %q %d", subject, probe.Treated[subject].UnixMilli())
	}
	return telemetry.Digest(text)
}

// treated finds when a change was first applied, before until, to each signal of c's kind.
func (f *follower) treated(c change, until time.Time) map[string]time.Time {
	first := map[string]time.Time{}
	for _, other := range f.changes() {
		applied, ok := f.applied[other.id()]
		if !ok || other.Metric.Kind != c.Metric.Kind || other.Action == run.Tune || !applied.time.Before(until) {
			continue
		}
		if known, ok := first[other.Metric.Subject]; !ok || applied.time.Before(known) {
			first[other.Metric.Subject] = applied.time
		}
	}
	return first
}

// obstacle says why a package cannot be measured, whatever its events show.
func (f *follower) obstacle(c change, whole bool) string {
	_, fired := c.signal()
	fromGit := c.Metric.Kind.OfCommits() &&
		slices.ContainsFunc(c.from.Evidence.Retrospective.Coverage, func(source telemetry.Coverage) bool { return source.Source == telemetry.SourceGit })
	switch {
	case c.Action == run.Tune && fired && (whole || fromGit):
		return ""
	case c.Metric.Kind == forced || c.Action == run.Tune && !fired:
		return "no signal stands behind it, so only `dissonance settle` can say how it went"
	case c.Action != run.Tune && f.settings.Signals.Mutes(string(c.Metric.Kind), c.Metric.Subject):
		return "its signal is muted"
	case !whole && !fromGit: // commits are never pruned
		return "events of its review period, or of the weeks that it is compared with, were pruned"
	}
	return ""
}

// measure also reports whether the finding lasts until its basis changes or events arrive late.
func (f *follower) measure(ctx context.Context, c change, probe telemetry.Probe) (found finding, lasting bool, err error) {
	if c.Action == run.Tune {
		found, err = f.recompute(ctx, c)
		return found, true, err
	}
	series, err := f.board.Measure(ctx, f.project, probe, f.settings)
	if err != nil {
		return found, false, err
	}
	return judge(c.Metric, series), len(series.After) > 0, nil
}

// recompute checks a package that mends the instrument, on its frozen window with today's settings.
func (f *follower) recompute(ctx context.Context, c change) (finding, error) {
	again, err := f.board.Retrospective(ctx, f.project, c.peak(), f.settings)
	switch {
	case slices.ContainsFunc(again.Signals, c.answers):
		return finding{Result: run.Mixed, Why: "Computed again with today's settings, its window still raises the signal."}, err
	case !f.silenced(c) || again.Empty():
		return unmeasured("the signal is gone from its window, but the events have changed and not the settings"), err
	}
	return finding{Result: run.Win, Why: "Computed again with today's settings, its window no longer raises the signal."}, err
}

func (c change) answers(s telemetry.Signal) bool {
	return s.Kind == c.Metric.Kind && s.Subject == c.Metric.Subject
}

// signal finds the one that the package answers in its frozen evidence.
func (c change) signal() (telemetry.Signal, bool) {
	signals := c.from.Evidence.Retrospective.Signals
	if i := slices.IndexFunc(signals, c.answers); i >= 0 {
		return signals[i], true
	}
	return telemetry.Signal{}, false
}

// silenced reports whether the settings mute the package's signal, or ask for more cases than it had.
func (f *follower) silenced(c change) bool {
	signal, fired := c.signal()
	return fired && (f.settings.Signals.Mutes(string(signal.Kind), signal.Subject) || f.settings.Signals.MinCases[string(signal.Kind)] > signal.Count)
}
