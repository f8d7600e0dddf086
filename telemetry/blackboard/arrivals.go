package blackboard

import (
	"context"
	"database/sql"
	"time"
)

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
