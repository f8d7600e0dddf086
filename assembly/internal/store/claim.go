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
	return c, board.Write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `
			INSERT INTO runs (id, project_id, protocol, status, created, until, seed, spec, result, hash, pid, expires)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			c.ID, order.Project, order.Protocol, run.Queued, c.since.UnixMilli(), order.Until.UnixMilli(), order.Seed,
			string(order.Spec), text, hash, os.Getpid(), expiry())
		return err
	})
}

// Reclaim takes over a run that stopped short.
func Reclaim(ctx context.Context, board *blackboard.Board, id string) (*Claim, error) {
	c := &Claim{board: board, since: time.Now()}
	return c, board.Write(ctx, func(tx *sql.Tx) error {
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
func (c *Claim) Finish(ctx context.Context, status run.Status, reason string, result run.Result) error {
	return c.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if err := c.save(ctx, tx, result); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, "UPDATE runs SET status = ?, reason = ?, token = token + 1, has_models = 0 WHERE id = ?",
			status, reason, c.ID)
		if err != nil || status != run.Pending {
			return err
		}
		_, err = tx.ExecContext(ctx, `
			UPDATE runs SET status = 'superseded', reason = 'run ' || newer.id || ' covers a later window'
			FROM runs AS newer
			WHERE runs.project_id = ?1 AND runs.protocol = 'assembly' AND runs.status = 'pending'
			  AND newer.project_id = ?1 AND newer.protocol = 'assembly' AND newer.status = 'pending'
			  AND newer.seq > runs.seq AND newer.until > runs.until`, c.Project)
		return err
	})
}
