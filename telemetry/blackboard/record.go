package blackboard

import (
	"context"
	"database/sql"

	"dissonance/telemetry"
	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/snapshot"
	"dissonance/telemetry/internal/steps"
)

// A Delivery is what one source gave for one project. It is stored whole or not at all.
type Delivery struct {
	project Project
	events  []telemetry.Event
	parts   []steps.Part
	// Remove lists the ids of events that the source no longer has, such as commits lost in a rebase.
	Remove []string
	// Source and State, where set, are the mark to leave. See [Board.Marks].
	Source, State string
	// Origin is the file that the conversations came from, where there is no mark to say so.
	Origin string
}

// NewDelivery redacts and shortens events, in place. It is the only way to the table of events,
// and is apart from [Board.Deliver] so that the work can be done outside the transaction.
func NewDelivery(project Project, events []telemetry.Event) Delivery {
	for i, e := range events {
		events[i] = e.Stored()
	}
	return Delivery{project: project, events: events}
}

// Keep adds conversations, whose steps have been redacted and cut.
func (d *Delivery) Keep(conversations []conversation.Conversation) {
	for _, c := range conversations {
		if len(c.Steps) > 0 {
			d.parts = append(d.parts, steps.NewPart(c))
		}
	}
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
		clean, err := withoutForgotten(ctx, tx, deliveries)
		if err == nil {
			added, err = store(ctx, tx, clean)
		}
		return err
	})
	return added, err
}

func store(ctx context.Context, tx *sql.Tx, deliveries []Delivery) (added int, err error) {
	mark := &statement{tx: tx, text: "INSERT OR REPLACE INTO marks VALUES (?, ?, ?)"}
	for i, d := range deliveries {
		err := d.prepareWay(ctx, tx, mark)
		if err == nil && (i == 0 || d.project != deliveries[i-1].project) {
			err = revise(ctx, tx, d.project)
		}
		if err != nil {
			return 0, err
		}
	}
	if err := putParts(ctx, tx, deliveries); err != nil {
		return 0, err
	}
	var newest int64
	if err := tx.QueryRowContext(ctx, "SELECT coalesce(max(seq), 0) FROM events").Scan(&newest); err != nil {
		return 0, err
	}
	if err := insert(ctx, tx, deliveries); err != nil {
		return 0, err
	}
	err = tx.QueryRowContext(ctx, "SELECT count(*) FROM events WHERE seq > ? AND "+counted, newest).Scan(&added)
	return added, err
}

const counted = snapshot.Counted

func (d Delivery) prepareWay(ctx context.Context, tx *sql.Tx, mark *statement) error {
	for _, id := range d.Remove {
		if _, err := tx.ExecContext(ctx, "DELETE FROM events WHERE project = ? AND id = ?", d.project.ID, id); err != nil {
			return err
		}
	}
	if d.Source == "" {
		return nil
	}
	_, err := mark.exec(context.WithoutCancel(ctx), []any{d.project.ID, d.Source, d.State}, sql.Result.RowsAffected)
	return err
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
const GitPrefix = snapshot.GitPrefix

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

// revise notes that a project's events have changed.
func revise(ctx context.Context, tx *sql.Tx, project Project) error {
	_, err := tx.ExecContext(ctx, "INSERT INTO marks VALUES (?, 'revision', '1') ON CONFLICT DO UPDATE SET state = state + 1", project.ID)
	return err
}
