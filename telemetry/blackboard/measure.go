package blackboard

import (
	"context"
	"database/sql"
	"time"

	"dissonance/configs"
	"dissonance/telemetry"
)

// Measure counts a metric again, from one state of a project's events. Where
// the history ends within the review period, the series holds only its gap.
func (b *Board) Measure(ctx context.Context, project Project, probe telemetry.Probe, settings configs.Settings) (series telemetry.Series, err error) {
	for _, t := range []*time.Time{&probe.Peak.Since, &probe.Peak.Until, &probe.Review.Since, &probe.Review.Until} {
		*t = t.Truncate(time.Millisecond).UTC()
	}
	err = b.Read(ctx, func(tx *sql.Tx) error {
		const history = `SELECT coalesce((SELECT min(day) FROM classes WHERE project = ?1), 0), EXISTS (
			SELECT 1 FROM classes WHERE project = ?1 AND day >= ?2 / 86400000 AND ` + counted + `
			AND EXISTS (SELECT 1 FROM events INDEXED BY events_tally WHERE class = classes.id AND time >= ?2))`
		var first int64
		var reached bool
		if err := tx.QueryRowContext(ctx, history, project.ID, probe.Review.Until.UnixMilli()).Scan(&first, &reached); err != nil || !reached {
			series.Gap = "the review period runs past the last event"
			return err
		}
		trace, err := telemetry.NewTrace(probe, time.UnixMilli(first*dayMillis).UTC(), settings)
		if err == nil {
			err = newSnapshot(tx, project).trace(ctx, trace, probe.Metric.Kind)
		}
		if err == nil {
			series = trace.Series()
		}
		return err
	})
	return series, err
}

func (s *snapshot) trace(ctx context.Context, trace *telemetry.Trace, kind telemetry.SignalKind) error {
	span := trace.Span()
	if err := s.traced(ctx, span, kind, trace); err != nil {
		return err
	}
	for _, w := range trace.Windows() {
		if err := s.skim(ctx, w, func(t telemetry.Tally) { trace.Tally(w, t) }); err != nil {
			return err
		}
	}
	return nil
}

// traced reads only the events that the kind's cases are found among.
func (s *snapshot) traced(ctx context.Context, span telemetry.Window, kind telemetry.SignalKind, trace *telemetry.Trace) error {
	const from = "INDEXED BY events_notable WHERE " + inWindow + " AND " + isNotable
	switch kind {
	case telemetry.Overload, telemetry.SingleLineage:
		return nil
	case telemetry.RecurringError:
		return s.errors(ctx, span, "kind = 'operation' AND outcome = 'error'", trace.Add)
	case telemetry.Correction:
		return s.events(ctx, from+" AND outcome = 'rejected'", s.span(span), trace.Add)
	case telemetry.NoDeliberation:
		return s.events(ctx, from+" AND (kind = 'deliberation' OR delegate != '')", s.span(span), trace.Add)
	case telemetry.Stuck, telemetry.Suspect, telemetry.Oscillating:
		if err := s.reviews(ctx, span, trace.Review); err != nil {
			return err
		}
	}
	return s.withTargets(ctx, span, from+" AND kind IN ('commit', 'revert', 'merge') ORDER BY time, id", s.span(span), trace.Add)
}

// Arrivals gives the position of the newest event on the blackboard, and the earliest
// time among the project's events that arrived after an older position. That is zero if none did.
func (b *Board) Arrivals(ctx context.Context, project Project, after int64) (position int64, earliest time.Time, err error) {
	const query = "SELECT coalesce(max(seq), 0), (SELECT min(+time) FROM events NOT INDEXED WHERE seq > ? AND project = ?) FROM events"
	var millis sql.NullInt64
	if err = b.readers.QueryRowContext(ctx, query, after, project.ID).Scan(&position, &millis); millis.Valid {
		earliest = time.UnixMilli(millis.Int64).UTC()
	}
	return position, earliest, b.explain(err)
}

// LastActive returns the start of the last day before a time on which the project has events, or the zero time.
func (b *Board) LastActive(ctx context.Context, project Project, before time.Time) (day time.Time, err error) {
	err = b.Read(ctx, func(tx *sql.Tx) error {
		const query = `SELECT max(day) FROM classes WHERE project = ? AND day <= ? / 86400000 AND ` + counted +
			` AND EXISTS (SELECT 1 FROM events INDEXED BY events_tally WHERE class = classes.id)`
		var last sql.NullInt64
		err := tx.QueryRowContext(ctx, query, project.ID, before.UnixMilli()).Scan(&last)
		if last.Valid {
			day = time.Unix(86400*last.Int64, 0).UTC()
		}
		return err
	})
	return day, err
}
