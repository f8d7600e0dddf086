package snapshot

import (
	"context"
	"time"
)

// Revision changes whenever the project's events do, or a person marks one of its cases.
func (s *Snapshot) Revision(ctx context.Context) (revision string, err error) {
	const query = `SELECT coalesce(max(state), '') || coalesce(' ' || (SELECT max(seq) FROM case_marks WHERE project = ?1), '')
		FROM marks WHERE project = ?1 AND source = 'revision'`
	err = s.tx.QueryRowContext(ctx, query, s.project).Scan(&revision)
	return revision, err
}

// Extent gives the day on which the project's history starts, and whether it reaches a time.
func (s *Snapshot) Extent(ctx context.Context, t time.Time) (start time.Time, reaches bool, err error) {
	const query = `SELECT coalesce((SELECT min(day) FROM classes WHERE project = ?1), 0), EXISTS (
		SELECT 1 FROM classes WHERE project = ?1 AND day >= ?2 / 86400000 AND ` + Counted + `
		AND EXISTS (SELECT 1 FROM events INDEXED BY events_tally WHERE class = classes.id AND time >= ?2))`
	var day int64
	err = s.tx.QueryRowContext(ctx, query, s.project, t.UnixMilli()).Scan(&day, &reaches)
	return time.UnixMilli(day * dayMillis).UTC(), reaches, err
}
