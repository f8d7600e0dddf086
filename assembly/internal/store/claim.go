package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"time"

	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry/blackboard"
)

// Errors that end a process's work on a run.
var (
	ErrFenced    = errors.New("another process took the run or the models over while this one was stalled")
	ErrCancelled = errors.New("the run was cancelled")
)

// A Claim is one process's right to work on a run.
type Claim struct {
	ID       string
	Project  int64
	Protocol run.Protocol
	Seed     int
	// Round counts the times that the run was resumed after a failure.
	Round int
	// Spec is what the run was asked to do, as it was given to [Create].
	Spec json.RawMessage

	board *blackboard.Board
	token int64
	since time.Time     // when this claim began
	spent time.Duration // under earlier claims
}

// Order describes a new run.
type Order struct {
	Project  int64
	Protocol run.Protocol
	Until    time.Time
	Seed     int
	Spec     json.RawMessage
	// Due is the slot that a scheduled run fills, and Next the one that the project moves on to.
	Due, Next time.Time
}

// Create queues a run and claims it.
func Create(ctx context.Context, board *blackboard.Board, order Order) (*Claim, error) {
	id := make([]byte, 5)
	_, _ = rand.Read(id) // never fails
	c := &Claim{
		ID: hex.EncodeToString(id), Project: order.Project, Protocol: order.Protocol, Seed: order.Seed, Spec: order.Spec,
		board: board, token: 1, since: time.Now(),
	}
	text, hash, err := encode(run.Result{})
	if err != nil {
		return nil, err
	}
	due, free := sql.NullInt64{Int64: order.Due.UnixMilli(), Valid: !order.Due.IsZero()}, true
	err = board.Write(ctx, func(tx *sql.Tx) (err error) {
		if due.Valid {
			if free, err = takeSlot(ctx, tx, order); err != nil || !free {
				return err
			}
		}
		_, err = tx.ExecContext(ctx, `
			INSERT INTO runs (id, project_id, protocol, status, created, until, seed, spec, result, hash, pid, expires, due)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			c.ID, order.Project, order.Protocol, run.Queued, c.since.UnixMilli(), order.Until.UnixMilli(), order.Seed,
			string(order.Spec), text, hash, os.Getpid(), expiry(), due)
		return err
	})
	if err == nil && !free {
		err = ErrSlotTaken
	}
	return c, err
}

// Reclaim takes over a run that stopped short.
func Reclaim(ctx context.Context, board *blackboard.Board, id string) (*Claim, error) {
	c := &Claim{board: board, since: time.Now()}
	err := board.Write(ctx, func(tx *sql.Tx) error {
		if err := reap(ctx, tx); err != nil {
			return err
		}
		r, err := GetIn(ctx, tx, id)
		switch {
		case err != nil:
			return err
		case r.Status.Active():
			return configs.Invalidf("run %s is still under way in another process; wait for it, or `dissonance cancel %[1]s`", r.ID)
		case !r.Status.Resumable():
			return configs.Invalidf("run %s is %s, so there is nothing to resume; `dissonance show %[1]s` prints it", r.ID, r.Status)
		}
		c.ID, c.Protocol, c.Seed = r.ID, r.Protocol, r.Seed
		c.spent = time.Duration(r.Usage.WallSeconds * float64(time.Second))
		return tx.QueryRowContext(ctx, `
			UPDATE runs SET round = round + (status != 'interrupted'), status = 'queued', reason = '', cancel = 0,
			                token = token + 1, pid = ?, expires = ?
			WHERE id = ? RETURNING project_id, round, token, spec`,
			os.Getpid(), expiry(), r.ID).Scan(&c.Project, &c.Round, &c.token, (*[]byte)(&c.Spec))
	})
	return c, err
}

// Elapsed is the time that processes have spent on the run.
func (c *Claim) Elapsed() time.Duration { return c.spent + time.Since(c.since) }

// write renews the claim and runs work, unless the claim has been lost. It
// outlives its context, so that what was finished before an interrupt is kept.
func (c *Claim) write(ctx context.Context, work func(context.Context, *sql.Tx) error) error {
	ctx = context.WithoutCancel(ctx)
	return c.board.Write(ctx, func(tx *sql.Tx) error {
		var held bool
		err := tx.QueryRowContext(ctx, "UPDATE runs SET expires = ?, wall_ms = ? WHERE id = ? AND token = ? RETURNING 1",
			expiry(), c.Elapsed().Milliseconds(), c.ID, c.token).Scan(&held)
		if errors.Is(err, sql.ErrNoRows) {
			return ErrFenced
		} else if err != nil {
			return err
		}
		return work(ctx, tx)
	})
}

// Save stores the result so far.
func (c *Claim) Save(ctx context.Context, result run.Result) error {
	return c.write(ctx, func(ctx context.Context, tx *sql.Tx) error { return c.save(ctx, tx, result) })
}

func (c *Claim) save(ctx context.Context, tx *sql.Tx, result run.Result) error {
	text, hash, err := encode(result)
	if err == nil {
		_, err = tx.ExecContext(ctx, "UPDATE runs SET result = ?, hash = ?, seated = seated OR ? WHERE id = ?",
			text, hash, result.Seat.Model != "", c.ID)
	}
	return err
}

// Finish stores the result, ends the claim and frees the models. A pending
// assembly supersedes the project's older ones whose windows end earlier.
// It stores nothing, and returns [ErrCancelled], if a cancellation came in since the last beat.
func (c *Claim) Finish(ctx context.Context, status run.Status, reason string, result run.Result) error {
	return c.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		var cancelled bool
		if err := tx.QueryRowContext(ctx, "SELECT cancel FROM runs WHERE id = ?", c.ID).Scan(&cancelled); err != nil {
			return err
		} else if cancelled && status != run.Cancelled {
			return ErrCancelled
		}
		if err := c.save(ctx, tx, result); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, "UPDATE runs SET status = ?, reason = ?, token = token + 1, has_models = 0 WHERE id = ?",
			status, reason, c.ID)
		if err != nil || status != run.Pending {
			return err
		}
		_, err = tx.ExecContext(ctx, `
			UPDATE runs SET status = 'superseded', superseded_by = newer.id, reason = 'run ' || newer.id || ' covers a later window'
			FROM runs AS newer
			WHERE runs.project_id = ?1 AND runs.protocol = 'assembly' AND runs.status = 'pending'
			  AND newer.project_id = ?1 AND newer.protocol = 'assembly' AND newer.status = 'pending'
			  AND newer.seq > runs.seq AND newer.until > runs.until`, c.Project)
		return err
	})
}

// ErrSlotTaken means that no run was created, because the slot is not open.
var ErrSlotTaken = errors.New("the slot has been filled, or is no longer on the schedule")

// takeSlot moves a project on from the order's slot, and reports whether that slot was open.
// One that has a run comes round again only if the clock was set back.
func takeSlot(ctx context.Context, tx *sql.Tx, order Order) (free bool, err error) {
	err = tx.QueryRowContext(ctx, `
		UPDATE schedules SET due = ?3 WHERE project_id = ?1 AND due = ?2
		RETURNING NOT EXISTS (SELECT 1 FROM runs WHERE runs.project_id = ?1 AND runs.due = ?2)`,
		order.Project, order.Due.UnixMilli(), order.Next.UnixMilli()).Scan(&free)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return free, err
}

// Interrupted returns the id of the oldest interrupted run that was scheduled or was created
// before a time, or nothing. Runs that were asked to use no model are left to whoever asked.
func Interrupted(ctx context.Context, board *blackboard.Board, before time.Time) (id string, err error) {
	err = board.Read(ctx, func(tx *sql.Tx) error {
		const query = `
			SELECT id, status, pid, expires FROM runs
			WHERE status IN ('queued', 'running', 'interrupted') AND (due IS NOT NULL OR created < ?)
			  AND NOT cancel AND spec ->> 'no_model' IS NULL
			ORDER BY seq`
		return blackboard.Each(ctx, tx, query, []any{before.UnixMilli()}, func(rows *sql.Rows) error {
			var candidate string
			var status run.Status
			var o owner
			err := rows.Scan(&candidate, &status, &o.pid, &o.expires)
			if err == nil && id == "" && (!status.Active() || o.gone(time.Now())) {
				id = candidate
			}
			return err
		})
	})
	return id, err
}

// LastConcluded returns the project's newest assembly before the claimed one that was quiet, or
// that made a recommendation with a model in the seat. It is the zero run if there is none.
func (c *Claim) LastConcluded(ctx context.Context) (r run.Run, err error) {
	err = c.board.Read(ctx, func(tx *sql.Tx) error {
		var id string
		err := tx.QueryRowContext(ctx, `
			SELECT id FROM runs
			WHERE project_id = ? AND protocol = 'assembly' AND seq < (SELECT seq FROM runs WHERE id = ?)
			  AND (status = 'quiet' OR seated AND status IN ('pending', 'ratified', 'rejected', 'superseded'))
			ORDER BY seq DESC LIMIT 1`, c.Project, c.ID).Scan(&id)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		} else if err == nil {
			r, err = GetIn(ctx, tx, id)
		}
		return err
	})
	return r, err
}

// ReleaseModels gives up the lease on the models, and queues the run again.
func (c *Claim) ReleaseModels(ctx context.Context) error {
	return c.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, "UPDATE runs SET has_models = 0, status = ? WHERE id = ?", run.Queued, c.ID)
		return err
	})
}
