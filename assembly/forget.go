package assembly

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"dissonance/assembly/internal/store"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry/blackboard"
)

// An Erasure is what was taken out of the blackboard, or would be.
type Erasure struct {
	blackboard.Swept
	// Runs are the ids of the runs that held some of it.
	Runs []string `json:"runs"`
	// Remains names the tables that still hold a forgotten string, in a place that is never edited or that is no quotation.
	Remains []string `json:"remains,omitempty"`

	// active are the runs that were left alone because a process is at work on them.
	active []string
}

// Clean finishes what is owed to stored text: it takes out what today's rules of redaction find, if they are not those
// that it was stored under, and what has been forgotten. Where nothing is owed, which is nearly always, it costs one read.
func Clean(ctx context.Context, board *blackboard.Board) (Erasure, error) {
	sweep, err := board.OwedSweep(ctx)
	if err != nil || sweep == nil {
		return Erasure{Runs: []string{}}, err
	}
	return sweepAll(ctx, board, sweep, store.SweepIn)
}

// PreviewForget says what [Forget] would remove, or why it cannot.
func PreviewForget(ctx context.Context, board *blackboard.Board, what blackboard.Forgetting) (Erasure, error) {
	sweep, err := board.DrySweep(ctx, what)
	if err != nil {
		return Erasure{}, err
	}
	erasure, err := sweepAll(ctx, board, sweep, sweepSoundly)
	if err == nil && len(erasure.active) > 0 {
		err = configs.Invalidf("run %s is under way and could write the text again, so nothing was forgotten; wait for it, or `dissonance cancel %[1]s`", erasure.active[0])
	}
	return erasure, err
}

// Forget removes a conversation or a string from every project and run, and keeps it from being stored again.
// Call [PreviewForget] first: it refuses what would leave a run unsound.
func Forget(ctx context.Context, board *blackboard.Board, what blackboard.Forgetting) (Erasure, error) {
	if err := board.Forget(ctx, what); err != nil {
		return Erasure{}, err
	}
	erasure, err := Clean(ctx, board)
	if err == nil && len(erasure.active) > 0 {
		err = fmt.Errorf("run %s is under way", erasure.active[0])
	}
	if err != nil {
		return erasure, fmt.Errorf("it is never stored again, but may not be gone yet: %w; run this again", err)
	}
	if what.Conversation == "" {
		erasure.Remains, err = board.Holders(ctx, strings.TrimSpace(what.Text))
	}
	return erasure, err
}

// eraseForgotten covers the text that evidence takes from the project's files and from decisions, where a forgotten string may live on.
func eraseForgotten(ctx context.Context, board *blackboard.Board, evidence *run.Evidence) error {
	var texts []*string
	for i := range evidence.Rules {
		texts = append(texts, &evidence.Rules[i].Text)
	}
	for i := range evidence.Precedents {
		texts = append(texts, &evidence.Precedents[i].Reason)
	}
	return board.Erase(ctx, texts...)
}

type runSweeper func(ctx context.Context, tx *sql.Tx, sweep *blackboard.Sweep, id string) error

// sweepAll takes the runs first, since what they quote is known by the steps that go after them.
func sweepAll(ctx context.Context, board *blackboard.Board, sweep *blackboard.Sweep, sweepRun runSweeper) (Erasure, error) {
	erasure := Erasure{Runs: []string{}}
	ids, err := store.IDs(ctx, board)
	if err != nil {
		return erasure, err
	}
	for _, id := range ids {
		affected, active, err := store.Affected(ctx, board, sweep, id)
		if err == nil && affected && !active {
			err = sweep.Write(ctx, func(tx *sql.Tx) (err error) {
				if active, err = store.ActiveIn(ctx, tx, id); err != nil || active { // it may have been resumed meanwhile
					return err
				}
				return sweepRun(ctx, tx, sweep, id)
			})
		}
		switch {
		case err != nil:
			return erasure, err
		case active:
			erasure.active = append(erasure.active, id)
		case affected:
			erasure.Runs = append(erasure.Runs, id)
		}
	}
	erasure.Swept, err = sweep.Finish(ctx, len(erasure.active) == 0)
	return erasure, err
}

// sweepSoundly refuses a sweep after which a run that passed the check would not.
func sweepSoundly(ctx context.Context, tx *sql.Tx, sweep *blackboard.Sweep, id string) error {
	before, err := breachesIn(ctx, tx, id)
	if err == nil {
		err = store.SweepIn(ctx, tx, sweep, id)
	}
	if err != nil {
		return err
	}
	after, err := breachesIn(ctx, tx, id)
	if err == nil && len(after) > len(before) {
		return configs.Invalidf("run %s needs that string to be read, as one of the program's own words, so nothing was forgotten; give a longer one", id)
	}
	return err
}
