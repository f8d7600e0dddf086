package blackboard

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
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
	// ofWindow is a clause that reaches a window's events through their classes.
	ofWindow = "INDEXED BY events_tally WHERE time >= ?2 AND time < ?3 AND class IN (SELECT id FROM classes WHERE " + inDays + ")"
	// isNotable repeats the condition of the index events_notable, word for word, so that SQLite may use it.
	isNotable    = "(kind != 'operation' AND kind != 'turn' AND kind != 'note' OR outcome = 'error' OR outcome = 'rejected' OR delegate != '')"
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

// scanEvent reads a row of eventColumns.
func scanEvent(rows *sql.Rows) (e telemetry.Event, err error) {
	var millis int64
	var files string
	err = rows.Scan(&e.ID, &millis, (*string)(&e.Kind), &e.Source, &e.Agent, &e.Model, &e.Task, &e.Subject, (*string)(&e.Outcome),
		&e.InputTokens, &e.OutputTokens, &e.Detail, &e.Commit, &files, &e.Size, &e.Ref, &e.Author, &e.Delegate, &e.Batch, &e.Conversation)
	e.Time, e.Files = time.UnixMilli(millis).UTC(), splitFiles(files)
	return e, err
}

// events passes on the events that a clause selects.
func (s *snapshot) events(ctx context.Context, clause string, args []any, take func(telemetry.Event)) error {
	return Each(ctx, s.tx, "SELECT "+eventColumns+" FROM events "+clause, args, func(rows *sql.Rows) error {
		e, err := scanEvent(rows)
		if err == nil {
			e.Agent, err = s.role(ctx, e.Agent)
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
	if err := s.errors(ctx, telemetry.Window{Since: w.Since, Until: since}, plainError, take); err != nil {
		return err
	}
	return s.withTargets(ctx, w, from+" AND (time >= ?4 OR NOT (kind = 'verdict' OR "+plainError+")) ORDER BY time, id", s.span(w, since.UnixMilli()), take)
}

// errors passes on the failed calls that meet a condition, each with no more than its message.
func (s *snapshot) errors(ctx context.Context, w telemetry.Window, condition string, take func(telemetry.Event)) error {
	const query = "SELECT time, source, subject, detail FROM events INDEXED BY events_notable WHERE " + inWindow + " AND " + isNotable + " AND "
	var millis int64
	e := telemetry.Event{Kind: telemetry.Operation, Outcome: telemetry.Failed}
	return Each(ctx, s.tx, query+condition, s.span(w), func(rows *sql.Rows) error {
		err := rows.Scan(&millis, &e.Source, &e.Subject, &e.Detail)
		e.Time = time.UnixMilli(millis).UTC()
		take(e)
		return err
	})
}

// withTargets passes on the events that a clause selects, then the commits from before w that their reverts name.
func (s *snapshot) withTargets(ctx context.Context, w telemetry.Window, clause string, args []any, take func(telemetry.Event)) error {
	var refs []string
	err := s.events(ctx, clause, args, func(e telemetry.Event) {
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

// reviews passes on every verdict, however old, of the tasks that have one in the window, task by task.
func (s *snapshot) reviews(ctx context.Context, w telemetry.Window, take func(telemetry.Review)) error {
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

func splitFiles(lines string) []string {
	if lines == "" {
		return nil
	}
	return strings.Split(lines, "\n")
}
