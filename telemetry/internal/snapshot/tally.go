package snapshot

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"dissonance/telemetry"
)

// classes passes on the classes of a window's days, each with the value of an expression over it.
func (s *Snapshot) classes(ctx context.Context, w telemetry.Window, expression string, take func(t telemetry.Tally, value int64) error) error {
	query := "SELECT day, kind, source, model, outcome, agent, " + expression + " FROM classes WHERE " + inDays
	return Each(ctx, s.tx, query, s.span(w), func(rows *sql.Rows) error {
		var t telemetry.Tally
		var day, value int64
		if err := rows.Scan(&day, (*string)(&t.Kind), &t.Source, &t.Model, (*string)(&t.Outcome), &t.Agent, &value); err != nil {
			return err
		}
		t.Day, t.Subagent = time.UnixMilli(day*dayMillis).UTC(), strings.HasPrefix(t.Agent, telemetry.SubagentPrefix)
		return take(t, value)
	})
}

// Tally counts a window in full, with its tasks, its tokens and the roles of its subagents.
func (s *Snapshot) Tally(ctx context.Context, w telemetry.Window, take func(telemetry.Tally)) error {
	byTask, err := s.tx.PrepareContext(ctx, `
		SELECT task, count(*), sum(input_tokens), sum(output_tokens) FROM events INDEXED BY events_tally
		WHERE class = ? AND time >= ? AND time < ? GROUP BY task`)
	if err != nil {
		return err
	}
	defer byTask.Close()
	return s.classes(ctx, w, "id", func(t telemetry.Tally, class int64) (err error) {
		if t.Agent, err = s.role(ctx, t.Agent); err != nil {
			return err
		}
		rows, err := byTask.QueryContext(context.WithoutCancel(ctx), class, w.Since.UnixMilli(), w.Until.UnixMilli())
		if err != nil {
			return err
		}
		return drain(rows, func(rows *sql.Rows) error {
			err := rows.Scan(&t.Task, &t.Count, &t.InputTokens, &t.OutputTokens)
			take(t)
			return err
		})
	})
}

// Skim counts an earlier window, with all subagents as one. Times are looked at only in a day that the window cuts.
func (s *Snapshot) Skim(ctx context.Context, w telemetry.Window, take func(telemetry.Tally)) error {
	const count = "SELECT count(*) FROM events INDEXED BY events_tally WHERE class = classes.id"
	const counted = `CASE WHEN day * 86400000 >= ?2 AND (day + 1) * 86400000 <= ?3
		THEN (` + count + `) ELSE (` + count + ` AND time >= ?2 AND time < ?3) END`
	return s.classes(ctx, w, counted, func(t telemetry.Tally, count int64) error {
		if t.Subagent {
			t.Agent = telemetry.SubagentPrefix
		}
		t.Count = int(count)
		if count > 0 {
			take(t)
		}
		return nil
	})
}
