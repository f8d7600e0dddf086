package store

import (
	"database/sql"
	"encoding/json"
	"errors"
	"path/filepath"
	"testing"

	"dissonance/assembly/run"
	"dissonance/telemetry/blackboard"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A laptop that sleeps past its claim wakes to find the models taken, and can write nothing more.
func TestASleeperIsFencedOff(t *testing.T) {
	ctx := t.Context()
	board := must(blackboard.Open(ctx, filepath.Join(t.TempDir(), "board.db")))
	defer board.Close()
	order := Order{Project: must(board.Project(ctx, "/shop")).ID, Protocol: run.Assembly, Spec: json.RawMessage("{}")}
	sleeper, other := must(Create(ctx, board, order)), must(Create(ctx, board, order))
	if first, second := must(sleeper.TakeModels(ctx)), must(other.TakeModels(ctx)); first != "" || second != sleeper.ID {
		t.Fatalf("the holders are %q and %q", first, second)
	}

	err := board.Write(ctx, func(tx *sql.Tx) error {
		_, err := tx.Exec("UPDATE runs SET expires = 0 WHERE id = ?", sleeper.ID)
		return err
	})
	if holder := must(other.TakeModels(ctx)); err != nil || holder != "" {
		t.Fatalf("a lapsed lease is still held by %q: %v", holder, err)
	}
	resumed := must(Reclaim(ctx, board, sleeper.ID))
	for _, err := range []error{
		sleeper.SaveCall(ctx, run.Call{}), sleeper.SaveStep(ctx, "triad", json.RawMessage("1")),
		sleeper.Beat(ctx, run.Progress{}), sleeper.Finish(ctx, run.Pending, "", run.Result{}),
	} {
		if !errors.Is(err, ErrFenced) {
			t.Errorf("a stale claim's write gave %v", err)
		}
	}
	if err := resumed.SaveCall(ctx, run.Call{}); err != nil || len(must(Calls(ctx, board, sleeper.ID))) != 1 {
		t.Errorf("the new claim should have written the only call: %v", err)
	}
}
