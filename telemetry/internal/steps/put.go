package steps

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"dissonance/telemetry/internal/conversation"
)

// A Part is what one transcript holds of one conversation, ready to be stored.
type Part struct {
	conversation.Conversation
	encoded string
}

// NewPart takes steps that have been redacted and cut.
func NewPart(c conversation.Conversation) Part {
	slices.SortStableFunc(c.Steps, func(a, b conversation.Step) int { return a.Time.Compare(b.Time) })
	encoded, _ := json.Marshal(c.Steps) // a step's time was checked when it was read
	return Part{c, string(encoded)}
}

// A Writer stores parts within one transaction.
type Writer struct {
	tx                           *sql.Tx
	now                          time.Time
	origin, expired, stored, put *sql.Stmt
}

// NewWriter prepares the statements that each part needs. They are closed with the transaction.
func NewWriter(ctx context.Context, tx *sql.Tx, now time.Time) (*Writer, error) {
	w := &Writer{tx: tx, now: now}
	var errs [4]error
	w.origin, errs[0] = tx.PrepareContext(ctx, "INSERT OR IGNORE INTO origins VALUES (?, ?, ?)")
	w.expired, errs[1] = tx.PrepareContext(ctx, "SELECT until, wanted FROM expired WHERE project = ? AND conversation = ?")
	w.stored, errs[2] = tx.PrepareContext(ctx, "SELECT steps FROM conversations WHERE project = ? AND id = ? AND opening = ?")
	w.put, errs[3] = tx.PrepareContext(ctx, `
		INSERT INTO conversations (project, id, opening, source, since, until, imported, steps) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET since = excluded.since, until = excluded.until, steps = excluded.steps`)
	return w, errors.Join(errs[:]...)
}

// Put stores a part that was read from origin, less the steps that have expired. What an earlier
// reading of the same transcript gave is kept too, and the whole expires when that would have.
func (w *Writer) Put(ctx context.Context, project int64, origin string, part Part) error {
	if _, err := w.origin.ExecContext(ctx, project, part.ID, origin); err != nil {
		return err
	}
	part, err := w.unexpired(ctx, project, part)
	if err != nil {
		return err
	}
	return w.store(ctx, project, part, w.now.UnixMilli())
}

func (w *Writer) store(ctx context.Context, project int64, part Part, imported int64) error {
	if len(part.Steps) == 0 {
		return nil
	}
	opening := part.Steps[0].ID
	var stored string
	switch err := w.stored.QueryRowContext(ctx, project, part.ID, opening).Scan(&stored); {
	case errors.Is(err, sql.ErrNoRows):
	case err != nil || stored == part.encoded:
		return err
	default:
		var earlier []conversation.Step
		if err := json.Unmarshal([]byte(stored), &earlier); err != nil {
			return err
		}
		part.Steps = merge(part.Steps, earlier)
		part = NewPart(part.Conversation)
	}
	_, err := w.put.ExecContext(ctx, project, part.ID, opening, part.Source, part.Start().UnixMilli(), part.End().UnixMilli(), imported, part.encoded)
	return err
}

// Replace stores rows in the place of those that they were read from. Each expires when it would have.
func Replace(ctx context.Context, tx *sql.Tx, rows []Row) error {
	w, err := NewWriter(ctx, tx, time.Time{})
	for _, row := range rows {
		if err == nil {
			_, err = tx.ExecContext(ctx, "DELETE FROM conversations WHERE seq = ?", row.seq)
		}
	}
	for _, row := range rows {
		if err == nil {
			err = w.store(ctx, row.project, NewPart(row.Conversation), row.imported)
		}
	}
	return err
}

// unexpired leaves out the steps that have expired, unless a review has wanted them back.
func (w *Writer) unexpired(ctx context.Context, project int64, part Part) (Part, error) {
	var until int64
	var wanted bool
	switch err := w.expired.QueryRowContext(ctx, project, part.ID).Scan(&until, &wanted); {
	case errors.Is(err, sql.ErrNoRows):
		return part, nil
	case err != nil || len(part.Steps) == 0 || part.Start().UnixMilli() > until:
		return part, err
	case wanted:
		_, err = w.tx.ExecContext(ctx, "DELETE FROM expired WHERE project = ? AND conversation = ?", project, part.ID)
		return part, err
	}
	part.Steps = slices.DeleteFunc(slices.Clone(part.Steps), func(s conversation.Step) bool { return s.Time.UnixMilli() <= until })
	return NewPart(part.Conversation), nil
}

// merge gives the steps of two readings of one transcript. Where both have a step, the
// fresh reading holds, unless it was cut off before the step's result.
func merge(fresh, earlier []conversation.Step) []conversation.Step {
	fresh, earlier = withoutAside(fresh, earlier), withoutAside(earlier, fresh)
	merged, places := slices.Clone(fresh), map[string]int{}
	for i, step := range fresh {
		places[step.ID] = i
	}
	for _, step := range earlier {
		if i, known := places[step.ID]; !known {
			merged = append(merged, step)
		} else if merged[i].Outcome == "" && step.Outcome != "" {
			merged[i] = step
		}
	}
	return merged
}

// withoutAside drops the reply that ends a reading if a longer one shows that the agent went on from it.
func withoutAside(reading, other []conversation.Step) []conversation.Step {
	last := reading[len(reading)-1]
	if last.Kind == conversation.Reply && last.Time.Before(other[len(other)-1].Time) &&
		!slices.ContainsFunc(other, func(s conversation.Step) bool { return s.ID == last.ID }) {
		return reading[:len(reading)-1]
	}
	return reading
}
