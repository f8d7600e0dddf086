package blackboard

import (
	"context"
	"database/sql"

	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/internal/analysis"
	"dissonance/telemetry/internal/snapshot"
)

// CaseMarks gives the standing mark of each of a project's cases that a person has called right or wrong.
func (b *Board) CaseMarks(ctx context.Context, project Project) (marks []telemetry.Mark, err error) {
	err = b.Read(ctx, func(tx *sql.Tx) error {
		marks, err = snapshot.New(tx, project.ID).Marks(ctx)
		return err
	})
	return marks, err
}

// Surroundings gives a case among its steps. Where it has none, it gives the case's own event instead, if that is still stored.
func (b *Board) Surroundings(ctx context.Context, project Project, c telemetry.Case) (telemetry.Scene, *telemetry.Event, error) {
	return analysis.Of(b, project.ID, configs.Settings{}).Surroundings(ctx, c)
}

// A markName is what names a mark's case. Its subject may be made of a conversation's words.
type markName struct{ subject, id, conversation string }

// caseMarks keeps the mark of a forgotten case as a count, without its subject.
func (s *Sweep) caseMarks(ctx context.Context, tx *sql.Tx, first, last int64, count *Swept) (func() error, error) {
	changed := map[int64]markName{}
	err := Each(ctx, tx, "SELECT seq, subject, id, conversation FROM case_marks WHERE seq BETWEEN ? AND ?", []any{first, last}, func(rows *sql.Rows) error {
		var seq int64
		var old markName
		err := rows.Scan(&seq, &old.subject, &old.id, &old.conversation)
		clean := markName{s.eraser.Text(old.subject), s.eraser.Key(old.id), s.eraser.Key(old.conversation)}
		if s.eraser.Forgot(old.conversation) || s.eraser.Forgot(old.id) {
			clean.subject = ""
		}
		if clean != old {
			changed[seq] = clean
		}
		return err
	})
	count.Others += len(changed)
	if err != nil || len(changed) == 0 {
		return nil, err
	}
	return func() error {
		for seq, name := range changed {
			const update = "UPDATE case_marks SET subject = ?, id = ?, conversation = ? WHERE seq = ?"
			if _, err := tx.ExecContext(ctx, update, name.subject, name.id, name.conversation, seq); err != nil {
				return err
			}
		}
		return nil
	}, nil
}
