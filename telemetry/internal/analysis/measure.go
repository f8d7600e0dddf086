package analysis

import (
	"context"

	"dissonance/telemetry"
	"dissonance/telemetry/internal/detect"
)

// Measure counts a metric again, from one state of the project. Where the review period cannot be seen whole, the series holds only its gap.
func (p Project) Measure(ctx context.Context, probe telemetry.Probe) (series telemetry.Series, err error) {
	probe.Peak, probe.Review = asStored(probe.Peak), asStored(probe.Review)
	err = p.read(ctx, func(r reading) error {
		start, reaches, err := r.Extent(ctx, probe.Review.Until)
		if err != nil || !reaches {
			series.Gap = "the review period runs past the last event"
			return err
		}
		trace, err := telemetry.NewTrace(probe, start, p.settings)
		if err != nil {
			return err
		}
		detector, _ := detect.Named(string(probe.Metric.Kind))
		material, err := r.material(ctx, trace.Span(), probe.Review, detector.Reads)
		if err != nil || material.Unseen != "" {
			series.Gap = "the conversations of its review period cannot all be read"
			return err
		}
		trace.Read(material)
		if err := r.fill(ctx, trace, detector.Reads); err != nil {
			return err
		}
		series = trace.Series()
		return nil
	})
	return series, err
}

// fill gives a trace its totals, and only the events that its cases are found among.
func (r reading) fill(ctx context.Context, trace *telemetry.Trace, reads detect.Reads) error {
	for _, part := range []struct {
		detect.Reads
		read func(context.Context, telemetry.Window, func(telemetry.Event)) error
	}{{detect.Commits, r.Commits}, {detect.Failures, r.Failures}, {detect.Rejections, r.Rejections}, {detect.Deliberations, r.Delegations}} {
		if !reads.Any(part.Reads) {
			continue
		}
		if err := part.read(ctx, trace.Span(), trace.Add); err != nil {
			return err
		}
	}
	for _, w := range trace.Windows() {
		if err := r.Skim(ctx, w, func(t telemetry.Tally) { trace.Tally(w, t) }); err != nil {
			return err
		}
	}
	if reads.Any(detect.Reviews) {
		return r.Reviews(ctx, trace.Span(), trace.Review)
	}
	return nil
}
