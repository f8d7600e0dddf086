// Package snapshot reads one state of a project's events, inside one of the blackboard's transactions.
package snapshot

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"dissonance/telemetry"
)

// A Snapshot reads one project's events within a transaction.
type Snapshot struct {
	tx      *sql.Tx
	project int64
	roles   map[string]string
}

// New starts a snapshot of a project.
func New(tx *sql.Tx, project int64) *Snapshot {
	return &Snapshot{tx: tx, project: project, roles: map[string]string{}}
}

// span gives the arguments ?1, ?2 and ?3 of a query over a window, followed by more.
func (s *Snapshot) span(w telemetry.Window, more ...any) []any {
	return append([]any{s.project, w.Since.UnixMilli(), w.Until.UnixMilli()}, more...)
}

const (
	inWindow = "project = ?1 AND time >= ?2 AND time < ?3"
	// ofWindow is a clause that reaches a window's events through their classes.
	ofWindow = "INDEXED BY events_tally WHERE time >= ?2 AND time < ?3 AND class IN (SELECT id FROM classes WHERE " + inDays + ")"
	// isNotable repeats the condition of the index events_notable, word for word, so that SQLite may use it.
	isNotable = "(kind != 'operation' AND kind != 'turn' AND kind != 'note' OR outcome = 'error' OR outcome = 'rejected' OR delegate != '')"
	notable   = "INDEXED BY events_notable WHERE " + inWindow + " AND " + isNotable
	// inDays selects the classes of project ?1 that may have events from time ?2 until ?3.
	inDays    = "project = ?1 AND day BETWEEN ?2 / 86400000 AND (?3 - 1) / 86400000"
	dayMillis = 24 * 60 * 60 * 1000

	// Columns are those that [Scan] reads.
	Columns = "id, time, kind, source, agent, model, task, subject, outcome, input_tokens, output_tokens, " +
		"detail, commit_hash, files, size, ref, author, delegate, batch, conversation"
	// Counted is the condition that an event records the team's work or its CI results.
	Counted = "kind != 'merge' AND kind != 'result' AND kind != 'role' AND kind != 'skipped'"
	// GitPrefix starts the id of a commit that was read from git.
	GitPrefix = "git:"
)

// role replaces a subagent's id with its role, which may have been learnt from another file at another time.
func (s *Snapshot) role(ctx context.Context, agent string) (string, error) {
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

// Scan reads a row of Columns, and any that follow them into more.
func Scan(rows *sql.Rows, more ...any) (e telemetry.Event, err error) {
	var millis int64
	var files string
	err = rows.Scan(append([]any{&e.ID, &millis, (*string)(&e.Kind), &e.Source, &e.Agent, &e.Model, &e.Task, &e.Subject, (*string)(&e.Outcome),
		&e.InputTokens, &e.OutputTokens, &e.Detail, &e.Commit, &files, &e.Size, &e.Ref, &e.Author, &e.Delegate, &e.Batch, &e.Conversation}, more...)...)
	e.Time, e.Files = time.UnixMilli(millis).UTC(), splitFiles(files)
	return e, err
}

// events passes on the events that a clause selects.
func (s *Snapshot) events(ctx context.Context, clause string, args []any, take func(telemetry.Event)) error {
	return Each(ctx, s.tx, "SELECT "+Columns+" FROM events "+clause, args, func(rows *sql.Rows) error {
		e, err := Scan(rows)
		if err == nil {
			e.Agent, err = s.role(ctx, e.Agent)
			take(e)
		}
		return err
	})
}

// Notable passes on the events that are more than a count, then the older commits that their reverts name.
// Of those before since, a verdict is only a count, and a plain error only its message.
func (s *Snapshot) Notable(ctx context.Context, w telemetry.Window, since time.Time, take func(telemetry.Event)) error {
	const plainError = "kind = 'operation' AND outcome = 'error' AND delegate = ''"
	if err := s.errors(ctx, telemetry.Window{Since: w.Since, Until: since}, plainError, take); err != nil {
		return err
	}
	return s.withTargets(ctx, w, notable+" AND (time >= ?4 OR NOT (kind = 'verdict' OR "+plainError+")) ORDER BY time, id", s.span(w, since.UnixMilli()), take)
}

// Failures passes on a window's failed calls, each with no more than its message.
func (s *Snapshot) Failures(ctx context.Context, w telemetry.Window, take func(telemetry.Event)) error {
	return s.errors(ctx, w, "kind = 'operation' AND outcome = 'error'", take)
}

// Rejections passes on a window's rejected calls.
func (s *Snapshot) Rejections(ctx context.Context, w telemetry.Window, take func(telemetry.Event)) error {
	return s.events(ctx, notable+" AND outcome = 'rejected' ORDER BY time, id", s.span(w), take)
}

// Delegations passes on a window's deliberations, and its calls of skills and subagents, which may be ones.
func (s *Snapshot) Delegations(ctx context.Context, w telemetry.Window, take func(telemetry.Event)) error {
	return s.events(ctx, notable+" AND (kind = 'deliberation' OR delegate != '')", s.span(w), take)
}

// Runs passes on a window's CI results.
func (s *Snapshot) Runs(ctx context.Context, w telemetry.Window, take func(telemetry.Event)) error {
	return s.events(ctx, notable+" AND kind IN ('ci-run', 'ci-step')", s.span(w), take)
}

// Commits passes on a window's commits, reverts and merges, then the older commits that the reverts name.
func (s *Snapshot) Commits(ctx context.Context, w telemetry.Window, take func(telemetry.Event)) error {
	return s.withTargets(ctx, w, notable+" AND kind IN ('commit', 'revert', 'merge') ORDER BY time, id", s.span(w), take)
}

// All passes on every event of a window, in order of time.
func (s *Snapshot) All(ctx context.Context, w telemetry.Window, take func(telemetry.Event)) error {
	return s.events(ctx, ofWindow+" ORDER BY time, id", s.span(w), take)
}

// Named passes on the events with some ids, in order of time.
func (s *Snapshot) Named(ctx context.Context, ids []string, take func(telemetry.Event)) error {
	list, err := json.Marshal(ids)
	if err != nil {
		return err
	}
	return s.events(ctx, "WHERE project = ? AND id IN (SELECT value FROM json_each(?)) ORDER BY time, id", []any{s.project, string(list)}, take)
}

// errors passes on the failed calls that meet a condition, each with no more than its id and its message.
func (s *Snapshot) errors(ctx context.Context, w telemetry.Window, condition string, take func(telemetry.Event)) error {
	const query = "SELECT id, time, source, subject, detail FROM events " + notable + " AND "
	var millis int64
	e := telemetry.Event{Kind: telemetry.Operation, Outcome: telemetry.Failed}
	return Each(ctx, s.tx, query+condition, s.span(w), func(rows *sql.Rows) error {
		err := rows.Scan(&e.ID, &millis, &e.Source, &e.Subject, &e.Detail)
		e.Time = time.UnixMilli(millis).UTC()
		take(e)
		return err
	})
}

// withTargets passes on the events that a clause selects, then the commits from before w that their reverts name.
func (s *Snapshot) withTargets(ctx context.Context, w telemetry.Window, clause string, args []any, take func(telemetry.Event)) error {
	var refs []string
	err := s.events(ctx, clause, args, func(e telemetry.Event) {
		take(e)
		if e.Kind == telemetry.Revert && e.Ref != "" {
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

func splitFiles(lines string) []string {
	if lines == "" {
		return nil
	}
	return strings.Split(lines, "\n")
}
