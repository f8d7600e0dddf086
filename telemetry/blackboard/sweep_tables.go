package blackboard

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"reflect"
	"strings"
	"time"

	"dissonance/telemetry"
	"dissonance/telemetry/internal/snapshot"
	"dissonance/telemetry/internal/steps"
)

// A textColumn may hold text from a source, outside events, conversations and runs.
type textColumn struct {
	table, name string
	isJSON      bool
}

func textColumns() []textColumn {
	return []textColumn{
		{"patches", "patch", true}, {"main_lines", "revisions", true}, {"file_texts", "text", false},
		{"measurements", "finding", true}, {"problems", "detail", false}, {"undelivered", "failure", false}, {"case_marks", "subject", false}, {"applications", "back", true},
	}
}

// A rewriter finds what must change among the rows of a table from one rowid to another. With a
// nil change, nothing must. It counts what it finds, and the change is made in the same transaction.
type rewriter func(ctx context.Context, tx *sql.Tx, first, last int64, count *Swept) (change func() error, err error)

func (s *Sweep) tables(ctx context.Context) (swept Swept, err error) {
	if s.eraser.Idle() {
		return swept, nil
	}
	touched := map[string]bool{}
	err = s.table(ctx, "events", 5000, s.events, &swept)
	if err == nil {
		err = s.table(ctx, "conversations", 20, s.conversations(touched), &swept)
	}
	if err == nil {
		err = s.table(ctx, "case_marks", 5000, s.caseMarks, &swept)
	}
	for _, column := range textColumns() {
		if err == nil {
			err = s.table(ctx, column.table, 100, s.column(column), &swept)
		}
	}
	swept.Conversations = len(touched)
	return swept, err
}

// table goes through a table a few rows at a time, and takes the write lock only for those that must change.
func (s *Sweep) table(ctx context.Context, name string, rowsAtOnce int, rewrite rewriter, count *Swept) error {
	next := fmt.Sprintf("SELECT coalesce(max(rowid), 0) FROM (SELECT rowid FROM %s WHERE rowid >= ? ORDER BY rowid LIMIT %d)", name, rowsAtOnce)
	for first, last := int64(1), int64(0); ; first = last + 1 {
		var change func() error
		err := s.board.Read(ctx, func(tx *sql.Tx) (err error) {
			if err = tx.QueryRowContext(ctx, next, first).Scan(&last); err == nil {
				change, err = rewrite(ctx, tx, first, last, count)
			}
			return err
		})
		if err == nil && change != nil && !s.dry {
			err = s.Write(ctx, func(tx *sql.Tx) (err error) { // the rows are read again, since they may have changed meanwhile
				if change, err = rewrite(ctx, tx, first, last, new(Swept)); err != nil || change == nil {
					return err
				}
				return change()
			})
		}
		if err != nil || last == 0 {
			return err
		}
	}
}

// events stores a changed event afresh, so that it is classed again and merges with any that now has its id.
func (s *Sweep) events(ctx context.Context, tx *sql.Tx, first, last int64, count *Swept) (func() error, error) {
	var changed []Delivery
	err := eachEvent(ctx, tx, "seq BETWEEN ? AND ?", []any{first, last}, func(project int64, e telemetry.Event) {
		if clean := erasedEvent(s.eraser, e); !reflect.DeepEqual(clean, e) {
			changed = append(changed, Delivery{project: Project{ID: project}, events: []telemetry.Event{clean}, Remove: []string{e.ID}})
		}
	})
	count.Events += len(changed)
	if err != nil || len(changed) == 0 {
		return nil, err
	}
	return func() error {
		if _, err := store(ctx, tx, changed); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, dropEmptyClasses)
		return err
	}, nil
}

func eachEvent(ctx context.Context, tx *sql.Tx, where string, args []any, take func(project int64, e telemetry.Event)) error {
	return Each(ctx, tx, "SELECT "+snapshot.Columns+", project FROM events WHERE "+where, args, func(rows *sql.Rows) error {
		var project int64
		e, err := snapshot.Scan(rows, &project)
		if err == nil {
			take(project, e)
		}
		return err
	})
}

func (s *Sweep) conversations(touched map[string]bool) rewriter {
	return func(ctx context.Context, tx *sql.Tx, first, last int64, count *Swept) (func() error, error) {
		var changed []steps.Row
		err := steps.Rows(ctx, tx, first, last, func(row steps.Row) {
			if kept, n := s.eraser.Conversation(row.Conversation); n > 0 {
				touched[row.ID], count.Steps, row.Conversation = true, count.Steps+n, kept
				changed = append(changed, row)
			}
		})
		if err != nil || len(changed) == 0 {
			return nil, err
		}
		return func() error { return steps.Replace(ctx, tx, changed) }, nil
	}
}

func (s *Sweep) column(c textColumn) rewriter {
	clean := s.eraser.Text
	if c.isJSON {
		clean = s.eraser.JSON
	}
	return func(ctx context.Context, tx *sql.Tx, first, last int64, count *Swept) (func() error, error) {
		changed := map[int64]string{}
		err := c.each(ctx, tx, first, last, func(rowid int64, text string) {
			if kept := clean(text); kept != text {
				changed[rowid] = kept
			}
		})
		count.Others += len(changed)
		if err != nil || len(changed) == 0 {
			return nil, err
		}
		return func() error {
			for rowid, text := range changed {
				if _, err := tx.ExecContext(ctx, fmt.Sprintf("UPDATE %s SET %s = ? WHERE rowid = ?", c.table, c.name), text, rowid); err != nil {
					return err
				}
			}
			return nil
		}, nil
	}
}

func (c textColumn) each(ctx context.Context, tx *sql.Tx, first, last int64, take func(rowid int64, text string)) error {
	query := fmt.Sprintf("SELECT rowid, %s FROM %s WHERE rowid BETWEEN ? AND ?", c.name, c.table)
	return Each(ctx, tx, query, []any{first, last}, func(rows *sql.Rows) error {
		var rowid int64
		var text string
		err := rows.Scan(&rowid, &text)
		take(rowid, text)
		return err
	})
}

// eachText passes on the text of every step and event, with when it was said and whether its conversation is forgotten.
func (s *Sweep) eachText(ctx context.Context, tx *sql.Tx, take func(text string, at time.Time, forgotten bool)) error {
	err := steps.Rows(ctx, tx, 0, math.MaxInt64, func(row steps.Row) {
		whole := s.eraser.Forgot(row.ID)
		for _, step := range row.Steps {
			forgotten := whole || s.eraser.Forgot(step.ID)
			for _, text := range [...]string{step.Text, step.Failure, step.Path} {
				take(text, step.Time, forgotten)
			}
		}
	})
	if err != nil {
		return err
	}
	return eachEvent(ctx, tx, "detail != '' OR commit_hash != ''", nil, func(_ int64, e telemetry.Event) {
		take(e.Detail, e.Time, forgotEvent(s.eraser, e))
		take(e.Subject+"\n"+strings.Join(e.Files, "\n"), e.Time, false)
	})
}

// spareOthers keeps among the quotes nothing that the project's own files and commits say.
func (s *Sweep) spareOthers(ctx context.Context, tx *sql.Tx) error {
	for _, c := range textColumns() {
		spare := s.quotes.Spare
		if c.isJSON {
			spare = s.quotes.SpareJSON
		}
		if err := c.each(ctx, tx, 0, math.MaxInt64, func(_ int64, text string) { spare(text) }); err != nil {
			return err
		}
	}
	return nil
}
