package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
	"dissonance/telemetry/ingest"
)

// forced is the kind of metric that the playbook gives a forced run with no signal.
const forced telemetry.SignalKind = "unmeasured"

// A follower measures one project's packages.
type follower struct {
	book
	board    *blackboard.Board
	project  blackboard.Project
	settings configs.Settings
	// looking is set where nothing may be written.
	looking bool
	line    *ingest.MainLine
	// seen stands for the project's events and main line as they were before anything was measured.
	seen int64
}

// Follow notices the changes that have been applied, measures those whose review
// period has passed by now, and returns the project's entries as they then stand.
func Follow(ctx context.Context, board *blackboard.Board, project blackboard.Project, settings configs.Settings, now time.Time) ([]run.Entry, error) {
	b, err := open(ctx, board, project.ID)
	if err == nil {
		err = (&follower{book: b, board: board, project: project, settings: settings}).catchUp(ctx, now)
	}
	if err != nil || len(b.decided) == 0 {
		return nil, err
	}
	return b.at(now).Outcomes, nil
}

// Look is [Read] of some projects, with all that [Follow] would find in them. It writes nothing.
// A project that cannot be followed up is shown as it is on record, with a warning.
func Look(ctx context.Context, board *blackboard.Board, projects []blackboard.Project, settings configs.Settings, now time.Time) (run.Ledger, error) {
	all, err := open(ctx, board, 0)
	var warnings []string
	decided := all.decided[:0:0]
	for _, r := range all.decided {
		if slices.ContainsFunc(projects, func(p blackboard.Project) bool { return p.Root == r.Root }) {
			decided = append(decided, r)
		}
	}
	for _, project := range projects {
		f := follower{book: all, board: board, project: project, settings: settings, looking: true}
		f.decided = slices.DeleteFunc(slices.Clone(decided), func(r run.Run) bool { return r.Root != project.Root })
		if err != nil {
			break
		} else if err := f.catchUp(ctx, now); err != nil {
			warnings = append(warnings, fmt.Sprintf("%s was not followed up: %s", project.Root, err))
		}
	}
	all.decided = decided
	ledger := all.at(now)
	ledger.Warnings = warnings
	return ledger, err
}

// catchUp brings the book up to now.
func (f *follower) catchUp(ctx context.Context, now time.Time) error {
	if err := f.notice(ctx); err != nil {
		return err
	}
	for _, c := range f.changes() {
		if applied, ok := f.applied[c.id()]; ok && c.measurable() {
			if err := f.follow(ctx, c, c.review(applied.time), now); err != nil {
				return fmt.Errorf("cannot follow up package %d of run %s: %w", c.Number, c.from.ID, err)
			}
		}
	}
	return nil
}

// survey finds the main line, and the state that the project is in.
func (f *follower) survey(ctx context.Context) error {
	if f.line != nil {
		return nil
	}
	revision, err := f.board.Revision(ctx, f.project)
	if err != nil {
		return err
	}
	if f.line, err = ingest.OpenMainLine(ctx, f.board, f.project, f.settings); err == nil {
		f.seen, err = strconv.ParseInt(telemetry.Digest(revision + " " + f.line.Tip())[:15], 16, 64)
	}
	return err
}

func (f *follower) keep(ctx context.Context, id packageID, m measurement) error {
	text, err := json.Marshal(m.finding)
	f.measured[id] = m
	if err != nil || f.looking {
		return err
	}
	return f.board.Write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, "INSERT OR REPLACE INTO measurements VALUES (?, ?, ?, ?, ?, ?)", id.run, id.number, m.due.UnixMilli(), m.basis, m.seen, string(text))
		return err
	})
}

// follow measures a package, unless neither the question nor the events of its span have changed since it last did.
func (f *follower) follow(ctx context.Context, c change, review telemetry.Window, now time.Time) error {
	old, known := f.measured[c.id()]
	known = known && old.due.Equal(review.Until)
	whole, err := f.preserve(ctx, c, review, known)
	if err != nil || review.Until.After(now) {
		return err
	}
	if err := f.survey(ctx); err != nil {
		return err
	}
	probe := telemetry.Probe{Metric: c.Metric.Metric, Peak: c.peak(), Review: review, Treated: f.treated(c, review.Until), Checks: c.Checks}
	asked := f.basis(c, probe) + " "
	if known && old.seen == f.seen && strings.HasPrefix(old.basis, asked) {
		return nil
	}
	settled := known && old.Result != run.Waiting
	m := measurement{due: review.Until, seen: f.seen}
	if obstacle := f.obstacle(c, whole); obstacle != "" {
		m.finding = unmeasured(obstacle)
		if settled || known && m.Why == old.Why {
			return nil // it was measured while it still could be, or is known not to be
		}
		return f.keep(ctx, c.id(), m)
	}
	if probe.Line, err = f.line.Outline(ctx, probe); err != nil {
		return err
	}
	grounds, err := f.board.Grounds(ctx, f.project, probe, f.settings)
	if err != nil {
		return err
	}
	m.basis, m.finding = asked+grounds, old.finding
	if known && m.basis == old.basis {
		return f.keep(ctx, c.id(), m)
	}
	found, unseen, err := f.measure(ctx, c, probe, !settled)
	switch {
	case err != nil:
		return err
	case !unseen:
		m.finding = found
	case !settled: // and one that was measured while its text was there stands
		m.finding, m.basis = found, ""
	}
	return f.keep(ctx, c.id(), m)
}

// preserve reports whether all that a package is measured on is still there, and until it has been measured keeps it so.
func (f *follower) preserve(ctx context.Context, c change, review telemetry.Window, measured bool) (whole bool, err error) {
	hold := f.board.Preserve
	if f.looking || measured {
		hold = f.board.Whole
	}
	if whole, err = hold(ctx, f.project, Baseline(c.peak())); err != nil || !whole || c.Action == run.Tune {
		return whole, err
	}
	return hold(ctx, f.project, review)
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

// measure also reports whether text or diffs were missing. With recall it first tries to have expired conversations read again.
func (f *follower) measure(ctx context.Context, c change, probe telemetry.Probe, recall bool) (found finding, unseen bool, err error) {
	if c.Action == run.Tune {
		found, err = f.recompute(ctx, c)
		return found, false, err
	}
	if err := f.line.Fill(ctx, probe); err != nil {
		return found, false, err
	}
	series, err := f.board.Measure(ctx, f.project, probe, f.settings)
	if err == nil && series.Unseen && recall && !f.looking {
		// Text is recalled for a window and the four before it.
		span := probe.Span()
		last := telemetry.Window{Since: span.Until.Add(-span.Until.Sub(span.Since) / (telemetry.EarlierWindows + 1)), Until: span.Until}
		if err = f.board.RecallText(ctx, f.project, last, f.settings.Sources.KeepText); err == nil {
			_, err = ingest.Sync(ctx, f.board, f.project, f.settings)
		}
		if err == nil {
			return f.measure(ctx, c, probe, false)
		}
	}
	if err != nil {
		return found, false, err
	}
	return judge(c.Metric, series), series.Unseen, nil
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
