// Package store keeps runs, their journals and their leases on the blackboard.
//
// A process works on a run through a [Claim]. Every write checks the claim's
// fencing token, so a process that slept past its claim can do no harm.
// Decisions are read here, but only package ratify writes them.
package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
)

const selectRuns = `
SELECT r.id, r.protocol, p.root, r.status, r.reason, r.created, r.seed, r.hash, r.result, r.progress,
       r.pid, r.expires, r.wall_ms, r.due, r.cancel, d.decision,
       (SELECT json_group_array(json_object('time', strftime('%%FT%%H:%%M:%%fZ', time / 1000.0, 'unixepoch'), 'cause', cause,
                                            'old_hash', old_hash, 'new_hash', new_hash) ORDER BY seq)
        FROM removals WHERE run_id = r.id HAVING count(*) > 0),
       count(c.seq), total(c.prompt_tokens), total(c.output_tokens), total(c.seconds), total(c.dollars)
FROM runs r
JOIN projects p ON p.id = r.project_id
LEFT JOIN decisions d ON d.run_id = r.id
LEFT JOIN calls c ON c.run_id = r.id
WHERE %s GROUP BY r.seq ORDER BY r.seq DESC LIMIT ?`

// Filter selects runs. Its zero value selects all.
type Filter struct {
	Project int64
	Prefix  string
	// Recommended keeps the runs that reached pending, and Decided those that a person decided on.
	Recommended, Decided bool
	Limit                int
}

// List returns the runs that match, newest first.
func List(ctx context.Context, board *blackboard.Board, filter Filter) (runs []run.Run, err error) {
	err = board.Read(ctx, func(tx *sql.Tx) error {
		runs, err = query(ctx, tx, filter)
		return err
	})
	return runs, err
}

// Get returns the run whose id starts with prefix.
func Get(ctx context.Context, board *blackboard.Board, prefix string) (r run.Run, err error) {
	err = board.Read(ctx, func(tx *sql.Tx) error {
		r, err = GetIn(ctx, tx, prefix)
		return err
	})
	return r, err
}

// GetIn is [Get] within a transaction.
func GetIn(ctx context.Context, tx *sql.Tx, prefix string) (run.Run, error) {
	runs, err := query(ctx, tx, Filter{Prefix: strings.ToLower(prefix), Limit: 2})
	switch {
	case err != nil:
		return run.Run{}, err
	case len(runs) == 0 || prefix == "":
		return run.Run{}, configs.Invalidf("there is no run %q; `dissonance list --all` shows the ids", prefix)
	case len(runs) > 1:
		return run.Run{}, configs.Invalidf("%q could be %s or %s; give more of the id", prefix, runs[0].ID, runs[1].ID)
	}
	return runs[0], nil
}

func query(ctx context.Context, tx *sql.Tx, filter Filter) ([]run.Run, error) {
	where := "substr(r.id, 1, length(?1)) = ?1 AND ?2 IN (0, r.project_id)"
	if filter.Recommended {
		where += " AND r.status IN ('pending', 'ratified', 'rejected', 'superseded')"
	}
	if filter.Decided {
		where += " AND d.run_id IS NOT NULL"
	}
	if filter.Limit == 0 {
		filter.Limit = -1
	}
	runs := []run.Run{}
	err := blackboard.Each(ctx, tx, fmt.Sprintf(selectRuns, where), []any{filter.Prefix, filter.Project, filter.Limit}, func(rows *sql.Rows) error {
		r, err := scan(rows)
		runs = append(runs, r)
		return err
	})
	if err != nil {
		return nil, err
	}
	return runs, nil
}

func scan(rows *sql.Rows) (run.Run, error) {
	var (
		r                          run.Run
		owner                      owner
		created, wall              int64
		due                        sql.NullInt64
		cancelled                  bool
		sent, written              float64
		result, progress, decision []byte
		removals                   []byte
	)
	err := rows.Scan(&r.ID, &r.Protocol, &r.Root, &r.Status, &r.Reason, &created, &r.Seed, &r.Hash, &result, &progress,
		&owner.pid, &owner.expires, &wall, &due, &cancelled, &decision, &removals,
		&r.Usage.Calls, &sent, &written, &r.Usage.ModelSeconds, &r.Usage.Dollars)
	if err != nil {
		return r, err
	}
	r.Project, r.Created = filepath.Base(r.Root), time.UnixMilli(created).UTC()
	r.Usage.PromptTokens, r.Usage.OutputTokens, r.Usage.WallSeconds = int(sent), int(written), float64(wall)/1000
	if due.Valid {
		r.Due = time.UnixMilli(due.Int64).UTC()
	}
	if r.Status.Active() && owner.gone(time.Now()) {
		r.Status, r.Reason = run.Interrupted, abandoned
		if cancelled {
			r.Status, r.Reason = run.Cancelled, ""
		}
	}
	err = json.Unmarshal(result, &r.Result)
	for i, o := range r.Objections {
		r.Objections[i].Status = cmp.Or(o.Status, run.Untested)
	}
	for i, p := range r.Packages {
		if p.Cases == nil { // a council's memo, a standing condition, or a package of a version that kept none
			r.Packages[i].Cases = []telemetry.Case{}
		}
	}
	if r.Status.Active() {
		err = errors.Join(err, json.Unmarshal(progress, &r.Progress))
	}
	if decision != nil {
		err = errors.Join(err, json.Unmarshal(decision, &r.Decision))
	}
	if removals != nil {
		err = errors.Join(err, json.Unmarshal(removals, &r.Removals))
	}
	return r, damaged(r.ID, err)
}

// ErrDamaged marks a run whose stored text cannot be decoded.
var ErrDamaged = errors.New("damaged")

func damaged(id string, decoding error) error {
	if decoding == nil {
		return nil
	}
	return fmt.Errorf("run %s is %w: %w; `dissonance check` shows how far the damage goes", id, ErrDamaged, decoding)
}

// encode returns a result as it is stored, and its hash. Lists are never null, for the sake of scripts.
func encode(result run.Result) (text, hash string, err error) {
	result.Packages = append([]run.Package{}, result.Packages...)
	result.Objections = append([]run.Objection{}, result.Objections...)
	result.Seat.Lineages = append([]string{}, result.Seat.Lineages...)
	data, err := json.Marshal(result)
	return string(data), hashOf(data), err
}

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// StoredHash hashes a run's text as it now stands on the blackboard.
func StoredHash(ctx context.Context, tx *sql.Tx, id string) (string, error) {
	var text []byte
	err := tx.QueryRowContext(ctx, "SELECT result FROM runs WHERE id = ?", id).Scan(&text)
	return hashOf(text), err
}

// EverSeated reports whether a model has ever held the seat on this blackboard.
func EverSeated(ctx context.Context, board *blackboard.Board) (seated bool, err error) {
	err = board.Read(ctx, func(tx *sql.Tx) error {
		return tx.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM runs WHERE seated)").Scan(&seated)
	})
	return seated, err
}

// SupersededBy returns the ids of the runs that [Claim.Finish] superseded in favour of this one.
func SupersededBy(ctx context.Context, board *blackboard.Board, id string) (ids []string, err error) {
	err = board.Read(ctx, func(tx *sql.Tx) error {
		return blackboard.Each(ctx, tx, "SELECT id FROM runs WHERE superseded_by = ? ORDER BY seq", []any{id}, func(rows *sql.Rows) error {
			ids = append(ids, "")
			return rows.Scan(&ids[len(ids)-1])
		})
	})
	return ids, err
}

// Cancel asks the process at work on a run to stop it, or ends a run that has stopped short.
func Cancel(ctx context.Context, board *blackboard.Board, id string) error {
	return board.Write(ctx, func(tx *sql.Tx) error {
		if err := reap(ctx, tx); err != nil {
			return err
		}
		r, err := GetIn(ctx, tx, id)
		switch {
		case err != nil:
		case r.Status.Active():
			_, err = tx.ExecContext(ctx, "UPDATE runs SET cancel = 1 WHERE id = ?", r.ID)
		case r.Status.Resumable():
			_, err = tx.ExecContext(ctx, "UPDATE runs SET status = ?, reason = '' WHERE id = ?", run.Cancelled, r.ID)
		default:
			err = configs.Invalidf("run %s is %s, so there is nothing to cancel", r.ID, r.Status)
		}
		return err
	})
}

// RequireRatified refuses to have something done, such as "applied", to packages that a person did not ratify.
func RequireRatified(r run.Run, packages []int, done string) error {
	if r.Status != run.Ratified {
		return configs.Invalidf("run %s is %s, and only what was ratified can be %s; `dissonance ledger` lists that", r.ID, r.Status, done)
	}
	for _, number := range packages {
		if r.Decision.FateOf(number) != run.FateRatified {
			return configs.Invalidf("package %d of run %s was not ratified; those that were are %v", number, r.ID, r.Decision.Packages)
		}
	}
	return nil
}
