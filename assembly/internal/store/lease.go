package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"dissonance/assembly/run"
	"dissonance/telemetry/blackboard"
)

// claimLife is how long a claim holds without a beat or a write.
const claimLife = time.Minute

const abandoned = "the process at work on it ended"

func expiry() int64 { return time.Now().Add(claimLife).UnixMilli() }

// owner is the process that last claimed a run.
type owner struct {
	pid     int32
	expires int64
}

// gone reports whether the claim has lapsed. A dead process's claim lapses at once, so that a
// killed run can be resumed without a wait. A wrong guess is safe, since writes are fenced.
func (o owner) gone(now time.Time) bool {
	if now.UnixMilli() > o.expires {
		return true
	}
	alive, err := process.PidExists(o.pid)
	return err == nil && !alive
}

// reap marks the runs whose owners are gone as interrupted, or as cancelled if that was asked, and fences those owners off.
func reap(ctx context.Context, tx *sql.Tx) error {
	ids, err := orphans(ctx, tx)
	for _, id := range ids {
		_, failure := tx.ExecContext(ctx, `
			UPDATE runs SET status = iif(cancel, ?, ?), reason = iif(cancel, '', ?), token = token + 1, has_models = 0 WHERE id = ?`,
			run.Cancelled, run.Interrupted, abandoned, id)
		err = errors.Join(err, failure)
	}
	return err
}

func orphans(ctx context.Context, tx *sql.Tx) (ids []string, err error) {
	err = blackboard.Each(ctx, tx, "SELECT id, pid, expires FROM runs WHERE status IN ('queued', 'running')", nil, func(rows *sql.Rows) error {
		var id string
		var o owner
		err := rows.Scan(&id, &o.pid, &o.expires)
		if err == nil && o.gone(time.Now()) {
			ids = append(ids, id)
		}
		return err
	})
	return ids, err
}

// TakeModels takes the one lease on the models, or returns the id of the run that holds it.
func (c *Claim) TakeModels(ctx context.Context) (holder string, err error) {
	err = c.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if err := reap(ctx, tx); err != nil {
			return err
		}
		err := tx.QueryRowContext(ctx, "SELECT id FROM runs WHERE has_models AND id != ?", c.ID).Scan(&holder)
		if errors.Is(err, sql.ErrNoRows) {
			_, err = tx.ExecContext(ctx, "UPDATE runs SET has_models = 1, status = ? WHERE id = ?", run.Running, c.ID)
		}
		return err
	})
	return holder, err
}

// Beat renews the claim and publishes progress. It returns [ErrCancelled] once the run has been cancelled.
func (c *Claim) Beat(ctx context.Context, progress run.Progress) error {
	text, err := json.Marshal(progress)
	if err != nil {
		return err
	}
	var cancelled bool
	err = c.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		return tx.QueryRowContext(ctx, "UPDATE runs SET progress = ? WHERE id = ? RETURNING cancel", string(text), c.ID).Scan(&cancelled)
	})
	if err == nil && cancelled {
		return ErrCancelled
	}
	return err
}
