package blackboard

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"strconv"
	"strings"
	"time"

	"dissonance/telemetry"
)

// A snapshot reads one project's events within a transaction.
type snapshot struct {
	tx      *sql.Tx
	project int64
	roles   map[string]string
}

func newSnapshot(tx *sql.Tx, project Project) *snapshot {
	return &snapshot{tx: tx, project: project.ID, roles: map[string]string{}}
}

// span gives the arguments ?1, ?2 and ?3 of a query over a window, followed by more.
func (s *snapshot) span(w telemetry.Window, more ...any) []any {
	return append([]any{s.project, w.Since.UnixMilli(), w.Until.UnixMilli()}, more...)
}

const (
	inWindow = "project = ?1 AND time >= ?2 AND time < ?3"
	inDays   = inWindow + " AND day BETWEEN ?2 / 86400000 AND ?3 / 86400000"
	// isNotable repeats the condition of the index events_notable, word for word, so that SQLite may use it.
	isNotable    = "(kind NOT IN ('operation', 'turn', 'note') OR outcome IN ('error', 'rejected') OR delegate != '')"
	eventColumns = "id, time, kind, source, agent, model, task, subject, outcome, input_tokens, output_tokens, " + rareColumns
)

// role replaces a subagent's id with its role, which may have been learnt from another file at another time.
func (s *snapshot) role(ctx context.Context, agent string) (string, error) {
	if !strings.HasPrefix(agent, telemetry.SubagentPrefix) {
		return agent, nil
	}
	if _, known := s.roles[agent]; !known {
		var own, called string
		err := s.tx.QueryRowContext(ctx, "SELECT agent, subject FROM events WHERE project = ? AND id = ?", s.project, agent).Scan(&own, &called)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return "", err
		}
		s.roles[agent] = cmp.Or(own, called, "subagent")
	}
	return s.roles[agent], nil
}

// scan reads a row of eventColumns, followed by more.
func (s *snapshot) scan(ctx context.Context, rows *sql.Rows, more ...any) (e telemetry.Event, err error) {
	var millis int64
	var files string
	err = rows.Scan(append([]any{&e.ID, &millis, (*string)(&e.Kind), &e.Source, &e.Agent, &e.Model, &e.Task, &e.Subject, (*string)(&e.Outcome),
		&e.InputTokens, &e.OutputTokens, &e.Detail, &e.Commit, &files, &e.Size, &e.Ref, &e.Author, &e.Delegate, &e.Batch}, more...)...)
	if err != nil {
		return e, err
	}
	if e.Time = time.UnixMilli(millis).UTC(); files != "" {
		e.Files = strings.Split(files, "\n")
	}
	e.Agent, err = s.role(ctx, e.Agent)
	return e, err
}

// events passes on the events that a clause selects.
func (s *snapshot) events(ctx context.Context, clause string, args []any, take func(telemetry.Event)) error {
	return Each(ctx, s.tx, "SELECT "+eventColumns+" FROM events "+clause, args, func(rows *sql.Rows) error {
		e, err := s.scan(ctx, rows)
		if err == nil {
			take(e)
		}
		return err
	})
}

// notable passes on the events that are more than a count, then the older commits that their reverts name.
// Of those before since, a verdict is only a count, and a plain error only its message.
func (s *snapshot) notable(ctx context.Context, w telemetry.Window, since time.Time, take func(telemetry.Event)) error {
	const from = "INDEXED BY events_notable WHERE " + inWindow + " AND " + isNotable
	const plainError = "kind = 'operation' AND outcome = 'error' AND delegate = ''"
	err := Each(ctx, s.tx, "SELECT time, source, subject, detail FROM events "+from+" AND "+plainError,
		s.span(telemetry.Window{Since: w.Since, Until: since}), func(rows *sql.Rows) error {
			var millis int64
			e := telemetry.Event{Kind: telemetry.Operation, Outcome: telemetry.Failed}
			err := rows.Scan(&millis, &e.Source, &e.Subject, &e.Detail)
			e.Time = time.UnixMilli(millis).UTC()
			take(e)
			return err
		})
	if err != nil {
		return err
	}
	var refs []string
	err = s.events(ctx, from+" AND (time >= ?4 OR NOT (kind = 'verdict' OR "+plainError+")) ORDER BY time, id", s.span(w, since.UnixMilli()), func(e telemetry.Event) {
		if take(e); e.Kind == telemetry.Revert && e.Ref != "" {
			refs = append(refs, e.Ref)
		}
	})
	seen := map[string]bool{}
	for _, ref := range refs {
		const older = "WHERE project = ?1 AND id BETWEEN ?3 AND ?4 AND +time < ?2 AND +kind IN ('commit', 'revert', 'merge') ORDER BY id LIMIT 1"
		for _, ids := range [][2]string{{ref, ref}, {GitPrefix + ref, GitPrefix + ref + "g"}} {
			err = errors.Join(err, s.events(ctx, older, []any{s.project, w.Since.UnixMilli(), ids[0], ids[1]}, func(e telemetry.Event) {
				if !seen[e.ID] {
					seen[e.ID] = true
					take(e)
				}
			}))
		}
	}
	return err
}

// reviews passes on every verdict, however old, of the tasks that have one in the window and more than one in all.
func (s *snapshot) reviews(ctx context.Context, w telemetry.Window, take func(telemetry.Review)) error {
	const ofTask = "INDEXED BY events_task WHERE project = ?1 AND task != '' AND kind != 'turn' AND task = "
	const lastWork = `coalesce((SELECT time FROM events ` + ofTask + `v.task AND time <= v.time AND kind = `
	const query = `
		WITH reviewed AS MATERIALIZED (
			SELECT DISTINCT task AS name FROM events INDEXED BY events_tally
			WHERE project = ?1 AND day IN (SELECT value FROM json_each(?5)) AND kind = 'verdict' AND time >= ?2 AND time < ?3
		), repeated AS MATERIALIZED (
			SELECT name FROM reviewed WHERE (SELECT count(*) FROM events ` + ofTask + `name AND kind = 'verdict' AND time < ?3) > 1
		)
		SELECT ` + eventColumns + `, max(
			` + lastWork + `'operation' AND instr(?4, ' ' || lower(subject) || ' ') = 0 AND outcome != 'rejected' ORDER BY time DESC LIMIT 1), 0),
			` + lastWork + `'commit' ORDER BY time DESC LIMIT 1), 0))
		FROM repeated CROSS JOIN events AS v ` + ofTask + `name AND kind = 'verdict' AND time < ?3
		ORDER BY task, time, id`
	return Each(ctx, s.tx, query, s.span(w, " "+strings.Join(telemetry.LookingTools(), " ")+" ", daysOf(w)), func(rows *sql.Rows) error {
		var worked int64
		e, err := s.scan(ctx, rows, &worked)
		review := telemetry.Review{Event: e}
		if worked > 0 {
			review.LastWork = time.UnixMilli(worked).UTC()
		}
		take(review)
		return err
	})
}

// daysOf lists a window's days as a JSON array, so that a query can seek within each.
func daysOf(w telemetry.Window) string {
	var days []string
	for day := max(0, w.Since.UnixMilli()/dayMillis); day <= w.Until.UnixMilli()/dayMillis; day++ {
		days = append(days, strconv.FormatInt(day, 10))
	}
	return "[" + strings.Join(days, ",") + "]"
}
