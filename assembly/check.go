package assembly

import (
	"context"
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
		if err = audit.addRuns(ctx, board); len(problems) > 0 && ctx.Err() == nil {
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
		switch d, err := store.DossierOf(ctx, board, id); {
		case errors.Is(err, store.ErrDamaged):
			a.Breaches = append(a.Breaches, Breach{"text", id, "its result, decision or journal cannot be decoded"})
		case err != nil:
			return err
		default:
			a.Breaches = append(a.Breaches, dossier{d}.breaches()...)
		}
		a.Runs++
	}
	return nil
}
