package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"dissonance/assembly/internal/store"
	"dissonance/assembly/run"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
)

type packageID struct {
	run    string
	number int
}

// A word is what someone said of a package, and for when.
type word struct {
	time   time.Time
	by     string
	result run.Outcome // of a settlement
	undone time.Time   // of an application
}

type measurement struct {
	finding
	due time.Time
	// basis is a digest of what was asked, a space, and one of the events that were counted. It is empty where it must be asked again.
	basis string
	// seen is a state of the project in which the events are known to be those.
	seen int64
}

// A book is all that is on record about ratified packages.
type book struct {
	decided          []run.Run
	applied, settled map[packageID]word
	// withdrawn are the applications that were undone before their review period was over. They are not among applied.
	withdrawn map[packageID]word
	measured  map[packageID]measurement
}

func open(ctx context.Context, board *blackboard.Board, project int64) (b book, err error) {
	if b.decided, err = store.List(ctx, board, store.Filter{Project: project, Decided: true}); err != nil || len(b.decided) == 0 {
		return b, err
	}
	err = board.Read(ctx, func(tx *sql.Tx) error {
		var errs [3]error
		b.applied, errs[0] = words(ctx, tx, "SELECT run_id, package, time, witness, '', undone FROM applications ORDER BY seq")
		b.settled, errs[1] = words(ctx, tx, "SELECT run_id, package, time, settler, result, 0 FROM settlements ORDER BY seq")
		b.measured, errs[2] = measurements(ctx, tx, project)
		return errors.Join(errs[:]...)
	})
	b.withdrawn = map[packageID]word{}
	for _, c := range b.changes() {
		if w := b.applied[c.id()]; !w.undone.IsZero() && (!c.measurable() || w.undone.Before(c.review(w.time).Until)) {
			b.withdrawn[c.id()] = w
			delete(b.applied, c.id())
		}
	}
	return b, err
}

// words keeps the last row about each package.
func words(ctx context.Context, tx *sql.Tx, query string) (map[packageID]word, error) {
	latest := map[packageID]word{}
	err := blackboard.Each(ctx, tx, query, nil, func(rows *sql.Rows) error {
		var id packageID
		var w word
		var at, undone int64
		err := rows.Scan(&id.run, &id.number, &at, &w.by, &w.result, &undone)
		w.time = time.UnixMilli(at).UTC()
		if undone != 0 {
			w.undone = time.UnixMilli(undone).UTC()
		}
		latest[id] = w
		return err
	})
	return latest, err
}

func measurements(ctx context.Context, tx *sql.Tx, project int64) (map[packageID]measurement, error) {
	const query = "SELECT run_id, package, m.due, basis, seen, finding FROM measurements m JOIN runs r ON r.id = run_id WHERE ? IN (0, r.project_id)"
	all := map[packageID]measurement{}
	err := blackboard.Each(ctx, tx, query, []any{project}, func(rows *sql.Rows) error {
		var id packageID
		var m measurement
		var due int64
		var text []byte
		if err := rows.Scan(&id.run, &id.number, &due, &m.basis, &m.seen, &text); err != nil {
			return err
		}
		// One that cannot be read is left out, and so is measured again.
		m.due = time.UnixMilli(due).UTC()
		if err := json.Unmarshal(text, &m.finding); err == nil {
			all[id] = m
		}
		return nil
	})
	return all, err
}

// A change is a ratified package with its run.
type change struct {
	run.Package
	from *run.Run
}

func (b book) changes() (all []change) {
	for i, r := range b.decided {
		for _, p := range r.Ratified() {
			all = append(all, change{p, &b.decided[i]})
		}
	}
	return all
}

func (c change) id() packageID { return packageID{c.from.ID, c.Number} }

// measurable is false for a council's memo, which only a person can settle.
func (c change) measurable() bool { return c.Metric.Kind != "" && c.from.Evidence != nil }

func (c change) peak() telemetry.Window { return c.from.Evidence.Retrospective.Window }

// review is the period that follows a change. It never overlaps the peak, and one that mends the instrument needs no time.
func (c change) review(applied time.Time) telemetry.Window {
	if until := c.peak().Until.Truncate(time.Millisecond); applied.Before(until) {
		applied = until
	}
	if c.Action == run.Tune {
		return telemetry.Window{Since: applied, Until: applied}
	}
	return telemetry.Window{Since: applied, Until: applied.Add(time.Duration(c.Metric.ReviewDays) * 24 * time.Hour)}
}

// dated places a run in the team's history, which for a replayed one is not when it was held.
func dated(r run.Run) time.Time {
	if r.Protocol == run.Assembly && r.Evidence != nil {
		return r.Evidence.Retrospective.Window.Until
	}
	return r.Decision.Time
}
