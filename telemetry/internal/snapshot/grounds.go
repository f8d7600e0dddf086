package snapshot

import (
	"context"
	"database/sql"
	"fmt"
	"io"

	"dissonance/telemetry"
)

// Grounds writes something that changes when a window's events do, those of one source aside: as they come or go, or gain a model, outcome or message.
func (s *Snapshot) Grounds(ctx context.Context, w telemetry.Window, aside string, out io.Writer) error {
	const query = `
SELECT concat_ws(' ', day, kind, source, model, outcome, agent, (SELECT count(*) || ' ' || sum(time % 1000003) || ' ' || sum(length(task))
  FROM events INDEXED BY events_tally WHERE class = classes.id AND time >= ?2 AND time < ?3)) AS line
FROM classes WHERE ` + inDays + ` AND source != ?4 AND EXISTS (SELECT 1 FROM events INDEXED BY events_tally WHERE class = classes.id AND time >= ?2 AND time < ?3)
UNION ALL SELECT total(length(detail) + length(subject) + length(delegate)) || '' FROM events ` + notable + ` AND source != ?4
ORDER BY line`
	return Each(ctx, s.tx, query, s.span(w, aside), func(rows *sql.Rows) error {
		var line string
		if err := rows.Scan(&line); err != nil {
			return err
		}
		_, err := fmt.Fprintln(out, line)
		return err
	})
}
