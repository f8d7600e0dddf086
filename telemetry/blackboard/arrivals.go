package blackboard

import (
	"context"
	"database/sql"
	"time"

	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/internal/analysis"
	"dissonance/telemetry/internal/snapshot"
)

// Arrivals gives the position of the newest event on the blackboard, and the earliest
// time among the project's events that arrived after an older position. That is zero if none did.
//
// Deprecated: positions are used again, and no deletion shows in them. Use [Board.Revision] and [Board.Grounds].
func (b *Board) Arrivals(ctx context.Context, project Project, after int64) (position int64, earliest time.Time, err error) {
	const query = "SELECT coalesce(max(seq), 0), (SELECT min(+time) FROM events NOT INDEXED WHERE seq > ? AND project = ?) FROM events"
	var millis sql.NullInt64
	err = b.readers.QueryRowContext(ctx, query, after, project.ID).Scan(&position, &millis)
	if millis.Valid {
		earliest = time.UnixMilli(millis.Int64).UTC()
	}
	return position, earliest, b.explain(err)
}

// Revision changes whenever a project's events may have: by arrival, completion or removal. It also does when a case is marked.
func (b *Board) Revision(ctx context.Context, project Project) (revision string, err error) {
	err = b.Read(ctx, func(tx *sql.Tx) error {
		revision, err = snapshot.New(tx, project.ID).Revision(ctx)
		return err
	})
	return revision, err
}

// Grounds is a digest of the events that [Board.Measure] would count for a probe.
func (b *Board) Grounds(ctx context.Context, project Project, probe telemetry.Probe, settings configs.Settings) (string, error) {
	return analysis.Of(b, project.ID, settings).Grounds(ctx, probe)
}

// Whole reports what [Board.Preserve] would, and writes nothing.
func (b *Board) Whole(ctx context.Context, project Project, period telemetry.Window) (whole bool, err error) {
	const query = `SELECT EXISTS (SELECT 1 FROM pins WHERE project = ?1 AND history = ?2 AND until = ?3)
		OR NOT EXISTS (SELECT 1 FROM marks WHERE project = ?1 AND source = 'pruned' AND CAST(state AS INTEGER) >= ?2)`
	err = b.readers.QueryRowContext(ctx, query, project.ID, period.Since.UnixMilli(), period.Until.UnixMilli()).Scan(&whole)
	return whole, b.explain(err)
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
