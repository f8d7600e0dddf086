package snapshot

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"dissonance/telemetry"
)

// Reviews passes on every verdict, however old, of the tasks that have one in the window, task by task.
func (s *Snapshot) Reviews(ctx context.Context, w telemetry.Window, take func(telemetry.Review)) error {
	const query = `
		SELECT id, time, task, outcome, agent, author, commit_hash, batch, detail, files, coalesce((
			SELECT time FROM events AS w INDEXED BY events_work
			WHERE project = ?1 AND task = v.task AND time <= v.time
			  AND task != '' AND (kind = 'commit' OR kind = 'operation' AND outcome != 'rejected')
			  AND (kind = 'commit' OR instr(?4, ' ' || lower(subject) || ' ') = 0)
			  AND NOT (v.batch != '' AND subject = 'Bash' AND EXISTS ( -- a reviewing subagent that runs the tests
				SELECT 1 FROM events AS r INDEXED BY events_reviews
				WHERE r.project = ?1 AND r.kind = 'verdict' AND r.task != '' AND r.task = v.task
				  AND r.agent = coalesce((SELECT iif(agent = '', subject, agent) FROM events WHERE project = ?1 AND id = w.agent), w.agent)))
			ORDER BY time DESC LIMIT 1), 0)
		FROM events AS v INDEXED BY events_reviews
		WHERE project = ?1 AND kind = 'verdict' AND task != '' AND time < ?3 AND task IN (
			SELECT task FROM events INDEXED BY events_tally
			WHERE time >= ?2 AND time < ?3 AND class IN (SELECT id FROM classes WHERE ` + inDays + ` AND kind = 'verdict'))
		ORDER BY task, time, id`
	var r telemetry.Review
	var millis, worked int64
	var files string
	into := []any{&r.ID, &millis, &r.Task, (*string)(&r.Outcome), &r.Agent, &r.Author, &r.Commit, &r.Batch, &r.Detail, &files, &worked}
	return Each(ctx, s.tx, query, s.span(w, " "+strings.Join(telemetry.LookingTools(), " ")+" "), func(rows *sql.Rows) (err error) {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		r.Kind, r.Time, r.Files, r.LastWork = telemetry.Verdict, time.UnixMilli(millis).UTC(), splitFiles(files), time.Time{}
		if worked > 0 {
			r.LastWork = time.UnixMilli(worked).UTC()
		}
		r.Agent, err = s.role(ctx, r.Agent)
		take(r)
		return err
	})
}
