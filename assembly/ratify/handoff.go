package ratify

import (
	"context"
	"database/sql"
	"time"

	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
)

// An Undelivered is a hand-off that the on_ratify command did not take.
// It is never sent again, since the command may have acted on it before it failed.
type Undelivered struct {
	Run string
	// Time is that of the decision.
	Time time.Time
	// Failure is empty if the command is still running, or if the process that ran it was killed.
	Failure string
}

// handOff gives a ratified run's hand-off to the command, and records how that went.
// The decision stands either way, so nothing here is the caller's error.
func handOff(ctx context.Context, board *blackboard.Board, r run.Run, command configs.Command) {
	ctx = context.WithoutCancel(ctx) // a browser that is closed must not cut the command short
	failure := command.Feed(ctx, r.Root, []byte(r.Handoff().Markdown()))
	// If this write fails, the row that came with the decision goes on saying that the end is unknown.
	_ = board.Write(ctx, func(tx *sql.Tx) (err error) {
		if failure == nil {
			_, err = tx.ExecContext(ctx, "DELETE FROM undelivered WHERE run_id = ?", r.ID)
		} else {
			_, err = tx.ExecContext(ctx, "UPDATE undelivered SET failure = ? WHERE run_id = ?", telemetry.Redact(failure.Error()), r.ID)
		}
		return err
	})
}

// UndeliveredSince lists the undelivered hand-offs of the decisions made at or after a time, oldest first.
func UndeliveredSince(ctx context.Context, board *blackboard.Board, since time.Time) (list []Undelivered, err error) {
	err = board.Read(ctx, func(tx *sql.Tx) error {
		const query = "SELECT run_id, time, failure FROM undelivered JOIN decisions USING (run_id) WHERE time >= ? ORDER BY time"
		return blackboard.Each(ctx, tx, query, []any{since.UnixMilli()}, func(rows *sql.Rows) error {
			var u Undelivered
			var decided int64
			err := rows.Scan(&u.Run, &decided, &u.Failure)
			u.Time = time.UnixMilli(decided).UTC()
			list = append(list, u)
			return err
		})
	})
	return list, err
}

// String says what went wrong, and what to do about it.
func (u Undelivered) String() string {
	what := "has not been seen to finish"
	if u.Failure != "" {
		what = "failed (" + u.Failure + ")"
	}
	return "run " + u.Run + " is ratified, but hooks.on_ratify " + what + "; `dissonance show " + u.Run + " --handoff` prints the hand-off"
}
