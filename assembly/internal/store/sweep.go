package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"dissonance/assembly/run"
	"dissonance/telemetry/blackboard"
)

// A paper is one JSON document of a run, and the statement that replaces it given a text and its rowid.
type paper struct {
	update string
	rowid  int64
	text   string
}

// papers are all the text of a run. The result comes first.
type papers struct {
	list         []paper
	hash, reason string
	written      time.Time
}

func papersOf(ctx context.Context, tx *sql.Tx, id string) (p papers, err error) {
	var written int64
	// The claim of the last process to work on the run lapsed a little after its last write.
	if err := tx.QueryRowContext(ctx, "SELECT hash, reason, max(expires, until) FROM runs WHERE id = ?", id).Scan(&p.hash, &p.reason, &written); err != nil {
		return p, err
	}
	p.written = time.UnixMilli(written)
	const query = `
		          SELECT 'UPDATE runs SET result = ? WHERE rowid = ?', rowid, result FROM runs WHERE id = ?1
		UNION ALL SELECT 'UPDATE runs SET spec = ? WHERE rowid = ?', rowid, spec FROM runs WHERE id = ?1
		UNION ALL SELECT 'UPDATE runs SET progress = ? WHERE rowid = ?', rowid, progress FROM runs WHERE id = ?1
		UNION ALL SELECT 'UPDATE steps SET value = ? WHERE rowid = ?', rowid, value FROM steps WHERE run_id = ?1
		UNION ALL SELECT 'UPDATE calls SET call = ? WHERE rowid = ?', rowid, call FROM calls WHERE run_id = ?1`
	err = blackboard.Each(ctx, tx, query, []any{id}, func(rows *sql.Rows) error {
		var one paper
		err := rows.Scan(&one.update, &one.rowid, &one.text)
		p.list = append(p.list, one)
		return err
	})
	return p, err
}

func (p papers) texts() (texts []string) {
	for _, one := range p.list {
		texts = append(texts, one.text)
	}
	return texts
}

// swept gives the papers' texts and the reason after a sweep, and reports whether they differ.
func (p papers) swept(sweep *blackboard.Sweep) (texts []string, reason string, changed bool) {
	before := p.texts()
	texts, reason = sweep.Run(before, p.written), sweep.Text(p.reason, p.written)
	if slices.Equal(texts, before) {
		return texts, reason, reason != p.reason
	}
	// Evidence that had its hash gets the one that it has now. Evidence that had not is left to fail the check.
	for i := range texts {
		if named, actual := EvidenceHashes([]byte(before[i])); named != "" && named == actual {
			_, now := EvidenceHashes([]byte(texts[i]))
			for j := range texts {
				texts[j] = strings.ReplaceAll(texts[j], named, now)
			}
		}
	}
	return texts, reason, true
}

// EvidenceHashes gives the hash that a document's evidence names, and the one that its retrospective has.
// The bytes are hashed as they were stored, since a later version's retrospective may have more fields.
func EvidenceHashes(document []byte) (named, actual string) {
	var frozen struct {
		Evidence struct {
			Hash          string
			Retrospective json.RawMessage
		}
	}
	_ = json.Unmarshal(document, &frozen) // what cannot be read names no hash
	return frozen.Evidence.Hash, hashOf(append(frozen.Evidence.Retrospective, '\n'))
}

// Affected reports whether a sweep would change a run, and whether a process is at work on it.
func Affected(ctx context.Context, board *blackboard.Board, sweep *blackboard.Sweep, id string) (affected, active bool, err error) {
	err = board.Read(ctx, func(tx *sql.Tx) error {
		if active, err = ActiveIn(ctx, tx, id); err != nil {
			return err
		}
		p, err := papersOf(ctx, tx, id)
		if err == nil {
			_, _, affected = p.swept(sweep)
		}
		return err
	})
	return affected, active, err
}

// ActiveIn reports whether a process is at work on a run, and so may write back the text that it has read.
func ActiveIn(ctx context.Context, tx *sql.Tx, id string) (bool, error) {
	var status run.Status
	var o owner
	err := tx.QueryRowContext(ctx, "SELECT status, pid, expires FROM runs WHERE id = ?", id).Scan(&status, &o.pid, &o.expires)
	return err == nil && status.Active() && !o.gone(time.Now()), err
}

// SweepIn takes text out of a run that nobody is at work on, and appends the record of that. It is the one edit that a
// finished run allows. A result that did not have its hash keeps the hash, so that the damage can still be found.
func SweepIn(ctx context.Context, tx *sql.Tx, sweep *blackboard.Sweep, id string) error {
	if err := reap(ctx, tx); err != nil { // a process that was only stalled must not write again
		return err
	}
	p, err := papersOf(ctx, tx, id)
	if err != nil {
		return err
	}
	texts, reason, changed := p.swept(sweep)
	if !changed {
		return nil
	}
	hash := p.hash
	if hashOf([]byte(p.list[0].text)) == p.hash {
		hash = hashOf([]byte(texts[0]))
	}
	return unsealed(ctx, tx, func() error {
		for i, one := range p.list {
			if texts[i] == one.text {
				continue
			}
			if _, err := tx.ExecContext(ctx, one.update, texts[i], one.rowid); err != nil {
				return err
			}
		}
		if _, err := tx.ExecContext(ctx, "UPDATE runs SET hash = ?, reason = ? WHERE id = ?", hash, reason, id); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, "INSERT INTO removals (run_id, time, cause, old_hash, new_hash) VALUES (?, ?, ?, ?, ?)",
			id, time.Now().UnixMilli(), causeOf(append(p.texts(), p.reason), append(texts, reason)), p.hash, hash)
		return err
	})
}

// causeOf tells a forgetting by its markers.
func causeOf(before, after []string) run.Cause {
	marks := func(texts []string, cause run.Cause) int {
		return strings.Count(strings.Join(texts, ""), cause.Marker())
	}
	if marks(after, run.Forgotten) == marks(before, run.Forgotten) && marks(after, run.Redacted) > marks(before, run.Redacted) {
		return run.Redacted
	}
	return run.Forgotten
}

// unsealed lifts the trigger that keeps finished runs from being edited. No other transaction sees it gone.
func unsealed(ctx context.Context, tx *sql.Tx, work func() error) error {
	var seal string
	err := tx.QueryRowContext(ctx, "SELECT coalesce(max(sql), '') FROM sqlite_schema WHERE name = 'recommendations_are_final'").Scan(&seal)
	if err == nil {
		_, err = tx.ExecContext(ctx, "DROP TRIGGER IF EXISTS recommendations_are_final")
	}
	if err == nil {
		err = work()
	}
	if err == nil && seal != "" {
		_, err = tx.ExecContext(ctx, seal)
	}
	return err
}
