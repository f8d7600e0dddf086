package analysis

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"dissonance/telemetry"
	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/detect"
)

// Measure counts a metric again, from one state of the project. Where the review period cannot be seen whole, the series holds only its gap.
func (p Project) Measure(ctx context.Context, probe telemetry.Probe) (series telemetry.Series, err error) {
	probe.Peak, probe.Review = asStored(probe.Peak), asStored(probe.Review)
	err = p.read(ctx, func(r reading) error {
		start, reaches, err := r.extent(ctx, probe)
		if err != nil || !reaches {
			series.Gap = "the review period runs past the last event"
			return err
		}
		material, gap, err := r.materialOf(ctx, probe)
		if err != nil || gap != "" {
			series.Gap, series.Unseen = gap, true
			return err
		}
		trace, err := telemetry.NewTrace(probe, start, p.settings)
		if err != nil {
			return err
		}
		trace.Read(material)
		if err := r.fill(ctx, trace, probe); err != nil {
			return err
		}
		series = trace.Series()
		return nil
	})
	return series, err
}

// Grounds is a digest of what Measure would count. Of the time after the review period it takes in only which sources went on.
func (p Project) Grounds(ctx context.Context, probe telemetry.Probe) (string, error) {
	var text strings.Builder
	aside := "-"
	if probe.Line != nil {
		aside = telemetry.SourceGit
		fmt.Fprintln(&text, probe.Line.Hashes, probe.Line.Reaches)
	}
	err := p.read(ctx, func(r reading) error {
		_, reaches, err := r.extent(ctx, probe)
		if err != nil {
			return err
		}
		heard := map[string]bool{}
		if err := r.Skim(ctx, probe.Ending(), func(t telemetry.Tally) { heard[t.Source+" "+string(t.Kind)] = true }); err != nil {
			return err
		}
		fmt.Fprintln(&text, reaches, slices.DeleteFunc(count.Keys(heard), func(key string) bool { return strings.HasPrefix(key, aside+" ") }))
		marks, err := r.Marks(ctx)
		if err != nil {
			return err
		}
		for _, m := range marks {
			if bearsOn(m, probe) {
				fmt.Fprintf(&text, "%q\n", m.CaseKey)
			}
		}
		return r.Snapshot.Grounds(ctx, probe.Span(), aside, &text)
	})
	return telemetry.Digest(text.String()), err
}

// bearsOn reports whether a mark can change a probe's counts, or its peers'. A task is one case however long its reviews go on.
func bearsOn(m telemetry.Mark, probe telemetry.Probe) bool {
	return m.Called == telemetry.Wrong && m.Kind == string(probe.Metric.Kind) && (probe.Span().Contains(m.Happened) || probe.Reads().Any(detect.Reviews))
}

// extent gives the day on which the history starts, and whether it reaches the end of the review period.
func (r reading) extent(ctx context.Context, probe telemetry.Probe) (start time.Time, reaches bool, err error) {
	start, reaches, err = r.Extent(ctx, probe.Review.Until)
	if line := probe.Line; line != nil {
		reaches = reaches || line.Reaches
		if line.Start.Before(start) {
			start = line.Start
		}
	}
	return start, reaches, err
}

// materialOf also says what is missing of the review period and the windows that it is compared with.
func (r reading) materialOf(ctx context.Context, probe telemetry.Probe) (m telemetry.Material, gap string, err error) {
	parts, line := probe.Reads(), probe.Line
	if line != nil {
		parts &^= detect.Patches | detect.States
	}
	compared := telemetry.Window{Since: probe.Peak.Back(telemetry.EarlierWindows).Since, Until: probe.Review.Until}
	if m, err = r.material(ctx, probe.Span(), compared, parts); m.Unseen != "" {
		gap = "the conversations of its review period, or of the weeks that it is compared with, cannot all be read"
	}
	if line != nil {
		m.Patches, m.States = line.Patches, line.States
		if line.Lacking {
			gap = "this clone lacks the diffs of its review period"
		}
	}
	return m, gap, err
}

// fill gives a trace its totals, and only the events that its cases are found among.
func (r reading) fill(ctx context.Context, trace *telemetry.Trace, probe telemetry.Probe) error {
	reads := probe.Reads()
	if err := r.fillCommits(ctx, trace, probe); err != nil {
		return err
	}
	for _, part := range []struct {
		detect.Reads
		read func(context.Context, telemetry.Window, func(telemetry.Event)) error
	}{{detect.Failures, r.Failures}, {detect.Rejections, r.Rejections}, {detect.Deliberations, r.Delegations}, {detect.Runs, r.Runs}} {
		if !reads.Any(part.Reads) {
			continue
		}
		if err := part.read(ctx, trace.Span(), trace.Add); err != nil {
			return err
		}
	}
	for _, w := range trace.Windows() {
		err := r.Skim(ctx, w, func(t telemetry.Tally) {
			if probe.Line == nil || t.Source != telemetry.SourceGit {
				trace.Tally(w, t)
			}
		})
		if err != nil {
			return err
		}
	}
	if reads.Any(detect.Reviews) {
		return r.Reviews(ctx, trace.Span(), trace.Review)
	}
	return nil
}

// fillCommits gives a trace the commits of the main line, and their totals, in place of those that were imported from git.
func (r reading) fillCommits(ctx context.Context, trace *telemetry.Trace, probe telemetry.Probe) error {
	span, line := probe.Span(), probe.Line
	var commits []telemetry.Event
	err := r.Commits(ctx, telemetry.Window{Since: span.Since, Until: probe.Ending().Until}, func(e telemetry.Event) {
		if line == nil || e.Source != telemetry.SourceGit || !span.Contains(e.Time) || line.Has(e.Commit) {
			commits = append(commits, e)
		}
	})
	if line != nil {
		commits = append(commits, line.Unstored...)
	}
	slices.SortFunc(commits, func(a, b telemetry.Event) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.ID, b.ID)) })
	windows, read := trace.Windows(), probe.Reads().Any(detect.Commits)
	for _, e := range commits {
		if read && e.Time.Before(span.Until) {
			trace.Add(e)
		}
		for _, w := range windows {
			if line != nil && e.Source == telemetry.SourceGit && w.Contains(e.Time) {
				trace.Tally(w, telemetry.Tally{Day: e.Time.Truncate(24 * time.Hour), Kind: e.Kind, Source: e.Source, Model: e.Model, Outcome: e.Outcome, Agent: e.Agent, Count: 1})
			}
		}
	}
	return err
}
