package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"dissonance/assembly/internal/store"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry/blackboard"
)

// Apply records that ratified packages of a run, or all of them if none is named, were put in place at a time.
// A package that has a time already keeps it, unless correct is set.
func Apply(ctx context.Context, board *blackboard.Board, id string, packages []int, at time.Time, by string, correct bool) error {
	r, err := store.Get(ctx, board, id)
	if err == nil {
		err = applicable(r, packages, at)
	}
	if err != nil {
		return err
	}
	if len(packages) == 0 {
		packages = r.Decision.Packages
	}
	return board.Write(ctx, func(tx *sql.Tx) error {
		for _, number := range packages {
			if err := Place(ctx, tx, run.PackageRef{Run: r.ID, Package: number}, at, by, correct, nil); err != nil {
				return err
			}
		}
		return nil
	})
}

// standing selects the application of package ?2 of run ?1 that holds now.
const standing = " FROM applications WHERE undone = 0 AND seq = (SELECT max(seq) FROM applications WHERE run_id = ?1 AND package = ?2)"

// Place is [Apply] for one package that is known to be ratified. Back is the work that would undo what was written, where that is known.
func Place(ctx context.Context, tx *sql.Tx, p run.PackageRef, at time.Time, by string, correct bool, back *run.Work) error {
	const add = "INSERT INTO applications (run_id, package, time, witness, back) SELECT ?1, ?2, ?3, ?4, " +
		"coalesce(nullif(?6, 'null'), (SELECT back" + standing + "), 'null') WHERE ?5 OR NOT EXISTS (SELECT 1" + standing + ")"
	text, err := json.Marshal(back)
	if err == nil {
		_, err = tx.ExecContext(ctx, add, p.Run, p.Package, at.UnixMilli(), by, correct, string(text))
	}
	return err
}

// Withdraw records that a package was taken out again. A review period that is not over ends with no outcome.
func Withdraw(ctx context.Context, tx *sql.Tx, p run.PackageRef, at time.Time, by string) error {
	const add = "INSERT INTO applications (run_id, package, time, witness, undone) VALUES (?1, ?2, " +
		"coalesce((SELECT time" + standing + "), ?3), coalesce((SELECT witness" + standing + "), ?4), ?3)"
	_, err := tx.ExecContext(ctx, add, p.Run, p.Package, at.UnixMilli(), by)
	return err
}

// Placed reports whether a package stands applied, and gives the work that would undo it, where that was kept.
func Placed(ctx context.Context, tx *sql.Tx, p run.PackageRef) (placed bool, back *run.Work, err error) {
	var text []byte
	if err = tx.QueryRowContext(ctx, "SELECT back"+standing, p.Run, p.Package).Scan(&text); errors.Is(err, sql.ErrNoRows) {
		return false, nil, nil
	} else if err != nil {
		return false, nil, err
	}
	err = json.Unmarshal(text, &back)
	return true, back, err
}

func applicable(r run.Run, packages []int, at time.Time) error {
	if err := store.RequireRatified(r, packages, "applied"); err != nil {
		return err
	}
	const slack = 24 * time.Hour // a date with no time of day is read in UTC
	earliest, latest := time.Time{}, time.Now()
	if r.Evidence != nil {
		window := r.Evidence.Retrospective.Window
		earliest = window.Since
		if window.Until.After(latest) {
			latest = window.Until
		}
	}
	switch {
	case at.Before(earliest):
		return configs.Invalidf("%s is before the evidence of run %s, which starts on %s; give the time at which the change went in",
			at.Format(time.DateOnly), r.ID, earliest.Format(time.DateOnly))
	case at.After(latest.Add(slack)):
		return configs.Invalidf("%s is in the future; say that the change is applied once it is in place", at.Format(time.DateOnly))
	}
	return nil
}

// Preserve keeps the review periods of a run's applied packages from being pruned.
func Preserve(ctx context.Context, board *blackboard.Board, id string) error {
	r, err := store.Get(ctx, board, id)
	if err != nil {
		return err
	}
	project, err := board.Project(ctx, r.Root)
	if err != nil {
		return err
	}
	b, err := open(ctx, board, project.ID)
	for _, c := range b.changes() {
		if applied, ok := b.applied[c.id()]; ok && err == nil && c.from.ID == r.ID && c.measurable() {
			_, err = board.Preserve(ctx, project, c.review(applied.time))
		}
	}
	return err
}
