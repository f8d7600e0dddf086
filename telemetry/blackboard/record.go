package blackboard

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"dissonance/telemetry"
)

const dayMillis = 24 * 60 * 60 * 1000

// A Delivery is what one source gave for one project. It is stored whole or not at all.
type Delivery struct {
	project Project
	events  []telemetry.Event
	// Remove lists the ids of events that the source no longer has, such as commits lost in a rebase.
	Remove []string
	// Source and State, where set, are the mark to leave. See [Board.Marks].
	Source, State string
}

// NewDelivery redacts and shortens events, in place. It is the only way to the table of events,
// and is apart from [Board.Deliver] so that the work can be done outside the transaction.
func NewDelivery(project Project, events []telemetry.Event) Delivery {
	for i, e := range events {
		events[i] = e.Stored()
	}
	return Delivery{project: project, events: events}
}

// Len is the number of events in the delivery.
func (d Delivery) Len() int { return len(d.events) }

// Record stores events and returns how many were new. A known event is completed, never doubled.
func (b *Board) Record(ctx context.Context, project Project, events []telemetry.Event) (added int, err error) {
	return b.Deliver(ctx, NewDelivery(project, append([]telemetry.Event(nil), events...)))
}

// Deliver stores deliveries in one transaction, and returns how many events of the team's work were new.
func (b *Board) Deliver(ctx context.Context, deliveries ...Delivery) (added int, err error) {
	err = b.Write(ctx, func(tx *sql.Tx) error {
		for i, d := range deliveries {
			err := d.prepareWay(ctx, tx)
			if err == nil && (i == 0 || d.project != deliveries[i-1].project) {
				err = revise(ctx, tx, d.project)
			}
			if err != nil {
				return err
			}
		}
		var newest int64
		if err := tx.QueryRowContext(ctx, "SELECT coalesce(max(seq), 0) FROM events").Scan(&newest); err != nil {
			return err
		}
		if err := insert(ctx, tx, deliveries); err != nil {
			return err
		}
		return tx.QueryRowContext(ctx, "SELECT count(*) FROM events WHERE seq > ? AND "+counted, newest).Scan(&added)
	})
	return added, err
}

const counted = "kind NOT IN ('merge', 'result', 'role', 'skipped')"

func (d Delivery) prepareWay(ctx context.Context, tx *sql.Tx) error {
	for _, id := range d.Remove {
		if _, err := tx.ExecContext(ctx, "DELETE FROM events WHERE project = ? AND id = ?", d.project.ID, id); err != nil {
			return err
		}
	}
	if d.Source == "" {
		return nil
	}
	_, err := tx.ExecContext(ctx, "INSERT OR REPLACE INTO marks VALUES (?, ?, ?)", d.project.ID, d.Source, d.State)
	return err
}

const (
	commonColumns = "project, id, time, day, kind, source, agent, model, task, subject, outcome, input_tokens, output_tokens"
	rareColumns   = "detail, commit_hash, files, size, ref, author, delegate, batch"
)

// upsert merges two sightings of an event so that their order cannot matter: the earlier time,
// the graver outcome, a call over its bare result, and the greater of every other field.
func upsert(columns string) string {
	gravity := func(column string) string {
		return "instr('|ok|unknown|pass|error|block|rejected', '|' || " + column + ")"
	}
	graver := gravity("excluded.outcome") + " + (excluded.outcome != '') > " + gravity("outcome") + " + (outcome != '')"
	merged := [][2]string{
		{"time", "min(time, excluded.time)"}, {"day", "min(day, excluded.day)"},
		{"kind", "CASE 'result' WHEN kind THEN excluded.kind WHEN excluded.kind THEN kind ELSE max(kind, excluded.kind) END"},
		{"outcome", "iif(" + graver + ", excluded.outcome, outcome)"},
	}
	for column := range strings.SplitSeq("source, agent, model, task, subject, input_tokens, output_tokens, "+rareColumns, ", ") {
		merged = append(merged, [2]string{column, fmt.Sprintf("max(%s, excluded.%[1]s)", column)})
	}
	var set, changed []string
	for _, m := range merged {
		set, changed = append(set, m[0]+" = "+m[1]), append(changed, m[0]+" != "+m[1])
	}
	return fmt.Sprintf("INSERT INTO events (%s) VALUES (?%s) ON CONFLICT DO UPDATE SET %s WHERE %s",
		columns, strings.Repeat(", ?", strings.Count(columns, ",")), strings.Join(set, ", "), strings.Join(changed, " OR "))
}

func insert(ctx context.Context, tx *sql.Tx, deliveries []Delivery) error {
	// Binding a value costs about as much as storing it, and most events have none of the rare ones.
	short, err := tx.PrepareContext(ctx, upsert(commonColumns))
	if err != nil {
		return err
	}
	defer short.Close()
	long, err := tx.PrepareContext(ctx, upsert(commonColumns+", "+rareColumns))
	if err != nil {
		return err
	}
	defer long.Close()
	// The driver starts a goroutine for each statement that can be cancelled. The transaction still can be.
	ctx = context.WithoutCancel(ctx)
	var args []any
	for _, d := range deliveries {
		for _, e := range d.events {
			statement, millis := short, e.Time.UnixMilli()
			args = append(args[:0], d.project.ID, e.ID, millis, millis/dayMillis, string(e.Kind), e.Source,
				e.Agent, e.Model, e.Task, e.Subject, string(e.Outcome), e.InputTokens, e.OutputTokens)
			if len(e.Detail)+len(e.Commit)+e.Size+len(e.Ref)+len(e.Author)+len(e.Delegate)+len(e.Batch) > 0 {
				statement = long
				args = append(args, e.Detail, e.Commit, strings.Join(e.Files, "\n"), int64(e.Size), e.Ref, e.Author, e.Delegate, e.Batch)
			}
			if _, err := statement.ExecContext(ctx, args...); err != nil {
				return err
			}
		}
	}
	return nil
}

// A Mark is the state in which a source was last read into a project.
type Mark struct {
	Project       int64
	Source, State string
}

// Marks lists the marks of every project.
func (b *Board) Marks(ctx context.Context) ([]Mark, error) {
	var marks []Mark
	err := b.Read(ctx, func(tx *sql.Tx) error {
		return Each(ctx, tx, "SELECT project, source, state FROM marks", nil, func(rows *sql.Rows) error {
			var m Mark
			err := rows.Scan(&m.Project, &m.Source, &m.State)
			marks = append(marks, m)
			return err
		})
	})
	return marks, err
}

// GitPrefix starts the id of a commit that was read from git. The hash follows.
const GitPrefix = "git:"

// Commits returns the ids of the project's commits that were read from git.
func (b *Board) Commits(ctx context.Context, project Project) (map[string]bool, error) {
	ids := map[string]bool{}
	const query = "SELECT id FROM events WHERE project = ?1 AND id BETWEEN ?2 AND ?2 || 'g' AND source = 'git'"
	err := b.Read(ctx, func(tx *sql.Tx) error {
		return Each(ctx, tx, query, []any{project.ID, GitPrefix}, func(rows *sql.Rows) error {
			var id string
			err := rows.Scan(&id)
			ids[id] = true
			return err
		})
	})
	return ids, err
}
