package daemon

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"dissonance/configs"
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
	if errors.Is(err, sql.ErrNoRows) { // it is starting or stopping
		return p, nil
	}
	p.Running, p.Started = true, time.UnixMilli(started).UTC()
	return p, err
}
