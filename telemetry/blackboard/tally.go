package blackboard

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"dissonance/telemetry"
)

// groups are the leading columns of the index events_tally, after the project.
const groups = "day, kind, source, model, outcome, agent"

// days gives the arguments of a query over a window, with its first and last days as ?4 and ?5.
func (s *snapshot) days(w telemetry.Window, more ...any) []any {
	return append(s.span(w, w.Since.UnixMilli()/dayMillis, (w.Until.UnixMilli()-1)/dayMillis), more...)
}

// tally counts a window in full, with its tasks, its tokens and the roles of its subagents.
func (s *snapshot) tally(ctx context.Context, w telemetry.Window, take func(telemetry.Tally)) error {
	const query = "SELECT " + groups + `, task, count(*), sum(input_tokens), sum(output_tokens)
		FROM events INDEXED BY events_tally WHERE project = ?1 AND day BETWEEN ?4 AND ?5 AND time >= ?2 AND time < ?3
		GROUP BY ` + groups + ", task"
	return Each(ctx, s.tx, query, s.days(w), func(rows *sql.Rows) error {
		var t telemetry.Tally
		var day int64
		err := rows.Scan(&day, (*string)(&t.Kind), &t.Source, &t.Model, (*string)(&t.Outcome), &t.Agent, &t.Task, &t.Count, &t.InputTokens, &t.OutputTokens)
		if err == nil {
			t.Day, t.Subagent = time.UnixMilli(day*dayMillis).UTC(), strings.HasPrefix(t.Agent, telemetry.SubagentPrefix)
			t.Agent, err = s.role(ctx, t.Agent)
			take(t)
		}
		return err
	})
}

// skim counts an earlier window, with all subagents as one.
//
// It hops from each group of the index to the next and counts the rows between,
// which is several times faster than GROUP BY, since no row is decoded.
func (s *snapshot) skim(ctx context.Context, w telemetry.Window, take func(telemetry.Tally)) error {
	const (
		lastAgent = "iif(g.agent GLOB '" + telemetry.SubagentPrefix + "*', '" + telemetry.SubagentPrefix + "' || char(1114111), g.agent)"
		count     = `SELECT count(*) FROM events INDEXED BY events_tally WHERE project = ?1
			AND (day, kind, source, model, outcome) = (g.day, g.kind, g.source, g.model, g.outcome) AND agent BETWEEN g.agent AND ` + lastAgent
		// A blob sorts after any task, so the search lands on the first row of the next group.
		query = "SELECT day, kind, source, model, outcome, " + lastAgent + `,
				CASE WHEN day IN (?4, ?5) THEN (` + count + ` AND time >= ?2 AND time < ?3) ELSE (` + count + `) END
			FROM events AS g INDEXED BY events_tally
			WHERE project = ?1 AND (` + groups + `, task) > (?6, ?7, ?8, ?9, ?10, ?11, x'00') AND day <= ?5
			ORDER BY ` + groups + " LIMIT 1"
	)
	next, err := s.tx.PrepareContext(ctx, query)
	if err != nil {
		return err
	}
	defer next.Close()
	var t telemetry.Tally
	for day := w.Since.UnixMilli() / dayMillis; ctx.Err() == nil; {
		args := s.days(w, day, string(t.Kind), t.Source, t.Model, string(t.Outcome), t.Agent)
		err := next.QueryRowContext(context.WithoutCancel(ctx), args...).Scan(&day, (*string)(&t.Kind), &t.Source, &t.Model, (*string)(&t.Outcome), &t.Agent, &t.Count)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		if t.Count > 0 {
			take(t)
		}
	}
	return ctx.Err()
}
