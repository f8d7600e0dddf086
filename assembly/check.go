package assembly

import (
	"context"
	"database/sql"
	"errors"

	"dissonance/assembly/internal/store"
	"dissonance/telemetry/blackboard"
)

// An Audit is what [Check] found.
type Audit struct {
	Blackboard string `json:"blackboard"`
	// Runs is the number of runs that were checked.
	Runs     int      `json:"runs"`
	Breaches []Breach `json:"problems"`
}

// A Breach is one way in which the blackboard is not as it must be.
type Breach struct {
	// Check is file, text, evidence, tier, objection, seat, tally, failure or decision.
	Check string `json:"check"`
	// Run is empty for a breach of the file itself.
	Run    string `json:"run,omitempty"`
	Detail string `json:"detail"`
}

// Check verifies the file, and that every run of every project kept the promises. It changes
// nothing, and may run beside writers. Its error is a failure to check, never a finding.
func Check(ctx context.Context, board *blackboard.Board) (Audit, error) {
	audit := Audit{Blackboard: board.Path(), Breaches: []Breach{}}
	problems, err := board.Verify(ctx)
	for _, problem := range problems {
		audit.Breaches = append(audit.Breaches, Breach{Check: "file", Detail: problem})
	}
	if err == nil {
		err = audit.addRuns(ctx, board)
		if len(problems) > 0 && ctx.Err() == nil {
			err = nil // an unsound file's runs are checked as far as they can be read
		}
	}
	return audit, err
}

func (a *Audit) addRuns(ctx context.Context, board *blackboard.Board) error {
	ids, err := store.IDs(ctx, board)
	if err != nil {
		return err
	}
	for _, id := range ids {
		err := board.Read(ctx, func(tx *sql.Tx) error {
			found, err := breachesIn(ctx, tx, id)
			a.Breaches = append(a.Breaches, found...)
			return err
		})
		if err != nil {
			return err
		}
		a.Runs++
	}
	return nil
}

func breachesIn(ctx context.Context, tx *sql.Tx, id string) ([]Breach, error) {
	d, err := store.DossierIn(ctx, tx, id)
	if errors.Is(err, store.ErrDamaged) {
		return []Breach{{"text", id, "its result, decision or journal cannot be decoded"}}, nil
	} else if err != nil {
		return nil, err
	}
	return dossier{d}.breaches(), nil
}
