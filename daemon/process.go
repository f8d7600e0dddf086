package daemon

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"time"

	"dissonance/configs"
	"dissonance/daemon/internal/schedule"
	"dissonance/telemetry/blackboard"
)

// Process describes the daemon of a blackboard. It is the zero value if none is running.
type Process struct {
	Running bool      `json:"running"`
	PID     int       `json:"pid,omitempty"`
	Address string    `json:"address,omitempty"`
	Started time.Time `json:"started,omitzero"`
	// Schedule is the one that it goes by.
	Schedule string `json:"schedule,omitempty"`
}

// Address returns the host and port of the blackboard's running daemon.
func Address(ctx context.Context, board *blackboard.Board) (string, error) {
	p, err := findProcess(ctx, board)
	if err == nil && !p.Running {
		err = configs.Invalidf("no daemon is running; start one with `dissonance daemon`, or at every login with `dissonance service install`")
	}
	return p.Address, err
}

func findProcess(ctx context.Context, board *blackboard.Board) (p Process, err error) {
	if locked, err := isLocked(board); err != nil || !locked {
		return p, err
	}
	var started int64
	err = board.Read(ctx, func(tx *sql.Tx) error {
		return tx.QueryRowContext(ctx, "SELECT pid, address, started, rule FROM daemon").Scan(&p.PID, &p.Address, &started, &p.Schedule)
	})
	if errors.Is(err, sql.ErrNoRows) { // it is starting
		return p, nil
	}
	p.Running, p.Started = true, time.UnixMilli(started).UTC()
	return p, err
}

// takeOver makes this the blackboard's only daemon, and clears what the last one left.
func (d *daemon) takeOver(ctx context.Context) (release func(), err error) {
	file, err := lock(d.board)
	if errors.Is(err, errLocked) {
		other := "a daemon"
		if p, _ := findProcess(ctx, d.board); p.Running { // the refusal stands without these details
			other = fmt.Sprintf("a daemon (process %d, at %s)", p.PID, p.Address)
		}
		return nil, fmt.Errorf("%s is already running on %s; stop it first, or give it this project with `dissonance projects add`", other, d.board.Path())
	} else if err != nil {
		return nil, fmt.Errorf("cannot lock the blackboard for the daemon: %w", err)
	}
	if err := d.exec(ctx, "DELETE FROM daemon; DELETE FROM problems"); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() { _ = file.Close() }, nil // nothing was written to it
}

func (d *daemon) publish(ctx context.Context, address string, rule schedule.Rule) error {
	return d.exec(ctx, "INSERT INTO daemon VALUES (1, ?, ?, ?, ?)", os.Getpid(), address, d.started.UnixMilli(), rule.String())
}
