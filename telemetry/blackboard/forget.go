package blackboard

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/internal/erase"
	"dissonance/telemetry/internal/steps"
)

// A Forgetting names one thing to forget, in every project.
type Forgetting struct {
	// Conversation is a conversation's id, or its start. Where it is empty, Text is a string.
	Conversation, Text string
}

// Forget puts something on the list of what is never stored. What holds it already goes with the next [Sweep].
func (b *Board) Forget(ctx context.Context, what Forgetting) error {
	return b.Write(ctx, func(tx *sql.Tx) error {
		eraser, err := steps.Eraser(ctx, tx)
		if err != nil {
			return err
		}
		id, entries, err := what.entries(ctx, tx, eraser)
		if err == nil {
			err = steps.Remember(ctx, tx, entries)
		}
		if err == nil && id != "" {
			err = steps.Drop(ctx, tx, id)
		}
		if err == nil { // even where it was forgotten before, since a run may have met it again
			_, err = tx.ExecContext(ctx, "UPDATE custody SET swept = 0, loose = 1")
		}
		return err
	})
}

// entries gives the conversation's whole id, if it is one, and what goes on the list.
func (f Forgetting) entries(ctx context.Context, tx *sql.Tx, eraser *erase.Eraser) (id string, entries []erase.Entry, err error) {
	if f.Conversation == "" {
		if entries, err = eraser.String(f.Text); err != nil {
			err = configs.Invalidf("%w; give another", err)
		}
		return "", entries, err
	}
	id = f.Conversation
	if !eraser.Forgot(id) {
		if id, err = conversationNamed(ctx, tx, id); err != nil {
			return "", nil, err
		}
	}
	ids, err := steps.IDsOf(ctx, tx, id)
	for _, id := range append(ids, id) {
		entries = append(entries, eraser.ID(id))
	}
	return id, entries, err
}

func conversationNamed(ctx context.Context, tx *sql.Tx, name string) (string, error) {
	const shortest = 8
	ids, err := steps.Named(ctx, tx, name)
	switch {
	case err != nil:
		return "", err
	case slices.Contains(ids, name):
		return name, nil
	case len(ids) == 0:
		return "", configs.Invalidf("the blackboard has no conversation %.100q; `dissonance retro --explain F1` and `export --text` show the ids, and `import` reads new ones", name)
	case len(ids) > 1 || len(name) < shortest:
		return "", configs.Invalidf("%q could be %s; give more of the id", name, strings.Join(ids, " or "))
	}
	return ids[0], nil
}

// withoutForgotten returns the deliveries less what is forgotten. Steps and events that are new to a
// forgotten conversation join the list, since a conversation that is resumed from it repeats them.
func withoutForgotten(ctx context.Context, tx *sql.Tx, deliveries []Delivery) ([]Delivery, error) {
	eraser, err := steps.Eraser(ctx, tx)
	if err != nil || eraser.Idle() {
		return deliveries, err
	}
	var learnt []erase.Entry
	for _, d := range deliveries {
		learnt = append(learnt, d.newlyForgotten(eraser)...)
	}
	eraser.Add(learnt...)
	clean := make([]Delivery, len(deliveries))
	for i, d := range deliveries {
		clean[i] = d.erased(eraser)
	}
	return clean, steps.Remember(ctx, tx, learnt)
}

func (d Delivery) newlyForgotten(eraser *erase.Eraser) (entries []erase.Entry) {
	var ids []string
	for _, e := range d.events {
		if eraser.Forgot(e.Conversation) {
			ids = append(ids, e.ID)
		}
	}
	for _, part := range d.parts {
		if eraser.Forgot(part.ID) {
			for _, step := range part.Steps {
				ids = append(ids, step.ID)
			}
		}
	}
	for _, id := range slices.DeleteFunc(ids, eraser.Forgot) {
		entries = append(entries, eraser.ID(id))
	}
	return entries
}

func (d Delivery) erased(eraser *erase.Eraser) Delivery {
	events, parts := d.events, d.parts
	d.events, d.parts = make([]telemetry.Event, len(events)), nil
	for i, e := range events {
		d.events[i] = erasedEvent(eraser, e)
	}
	for _, part := range parts {
		if kept, changed := eraser.Conversation(part.Conversation); changed == 0 {
			d.parts = append(d.parts, part)
		} else if len(kept.Steps) > 0 {
			d.parts = append(d.parts, steps.NewPart(kept))
		}
	}
	return d
}

// erasedEvent keeps an event of a forgotten conversation as a count, without what was said.
func erasedEvent(eraser *erase.Eraser, e telemetry.Event) telemetry.Event {
	if eraser.Redacts {
		e = e.Stored()
	}
	if forgotEvent(eraser, e) {
		e.Detail = ""
	}
	for _, key := range [...]*string{&e.ID, &e.Ref, &e.Batch, &e.Conversation} {
		*key = eraser.Key(*key)
	}
	for _, text := range [...]*string{&e.Agent, &e.Model, &e.Task, &e.Subject, &e.Detail, &e.Commit, &e.Author, &e.Delegate} {
		*text = eraser.Text(*text)
	}
	e.Files = slices.Clone(e.Files)
	for i, file := range e.Files {
		e.Files[i] = eraser.Text(file)
	}
	return e
}

func forgotEvent(eraser *erase.Eraser, e telemetry.Event) bool {
	return e.Detail != "" && (eraser.Forgot(e.Conversation) || eraser.Forgot(e.ID))
}

// Erase takes the forgotten strings out of texts that are about to be stored, and came from no import.
func (b *Board) Erase(ctx context.Context, texts ...*string) error {
	return b.Read(ctx, func(tx *sql.Tx) error {
		eraser, err := steps.Eraser(ctx, tx)
		if err != nil {
			return err
		}
		for _, text := range texts {
			*text = eraser.Text(*text)
		}
		return nil
	})
}

// Holders names the tables whose text has a string, whatever the case of its ASCII letters.
func (b *Board) Holders(ctx context.Context, text string) (tables []string, err error) {
	const queries = `SELECT t.name, group_concat(format('instr(lower("%w"), lower(?1))', c.name), ' OR ')
		FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.type = 'TEXT' GROUP BY t.name ORDER BY t.name`
	err = b.Read(ctx, func(tx *sql.Tx) error {
		return Each(ctx, tx, queries, nil, func(rows *sql.Rows) error {
			var table, condition string
			var holds bool
			err := rows.Scan(&table, &condition)
			if err == nil {
				err = tx.QueryRowContext(ctx, fmt.Sprintf("SELECT EXISTS (SELECT 1 FROM %q WHERE %s)", table, condition), text).Scan(&holds)
			}
			if holds {
				tables = append(tables, table)
			}
			return err
		})
	})
	return tables, err
}
