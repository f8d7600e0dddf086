package blackboard

import (
	"context"
	"database/sql"

	"dissonance/telemetry"
)

const dayMillis = 24 * 60 * 60 * 1000

// A class is the events of one UTC day that agree in the fields that figures are totalled by.
// Indexing events by its number, rather than by those fields, keeps the index narrow to write and to count.
type class struct {
	project, day         int64
	kind                 telemetry.Kind
	outcome              telemetry.Outcome
	source, model, agent string
}

const (
	classColumns = "project, day, kind, source, model, outcome, agent"
	// classOfEvent is the values of classColumns for a row of events.
	classOfEvent = "events.project, events.time / 86400000, events.kind, events.source, events.model, events.outcome, events.agent"
	findClass    = "SELECT coalesce(max(id), 0) FROM classes WHERE (" + classColumns + ") = (?, ?, ?, ?, ?, ?, ?)"
	addClass     = "INSERT INTO classes (" + classColumns + ") VALUES (?, ?, ?, ?, ?, ?, ?)"
)

// A classifier numbers classes within one transaction.
type classifier struct {
	find, add statement
	ids       map[class]int64
}

func newClassifier(tx *sql.Tx) *classifier {
	return &classifier{find: statement{tx: tx, text: findClass}, add: statement{tx: tx, text: addClass}, ids: map[class]int64{}}
}

// of returns the number of an event's class, adding the class if it is new.
func (c *classifier) of(ctx context.Context, project int64, e *telemetry.Event) (int64, error) {
	key := class{project, e.Time.UnixMilli() / dayMillis, e.Kind, e.Outcome, e.Source, e.Model, e.Agent}
	id, known := c.ids[key]
	if known {
		return id, nil
	}
	args := []any{key.project, key.day, string(key.kind), key.source, key.model, string(key.outcome), key.agent}
	err := c.find.prepare(ctx)
	if err == nil {
		err = c.find.prepared.QueryRowContext(ctx, args...).Scan(&id)
	}
	if err == nil && id == 0 {
		id, err = c.add.exec(ctx, args, sql.Result.LastInsertId)
	}
	c.ids[key] = id
	return id, err
}

// reclassify gives the events that a merge changed their classes.
func reclassify(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, `
		INSERT OR IGNORE INTO classes (`+classColumns+`) SELECT `+classOfEvent+` FROM events WHERE class = 0;
		UPDATE events SET class = (SELECT id FROM classes WHERE (`+classColumns+`) = (`+classOfEvent+`)) WHERE class = 0`)
	return err
}
