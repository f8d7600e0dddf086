package protocol

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"dissonance/assembly/run"
)

// FillSeat has the candidates try the seat's work in turn, until one does all of it.
// So one tier holds for every objection. Those who fail are put on the record.
func FillSeat[T any](ctx context.Context, clerk *Clerk, candidates []Player, work func(seat Player) (T, error)) (T, error) {
	record := &clerk.Result.Seat
	record.Replaced = nil
	var reasons []string
	for _, seat := range candidates {
		record.Model, record.Digest, record.Lineages, record.Tier = seat.Model, seat.Digest, seat.Lineages, seat.Tier
		record.Candidates = afterHandOver(*record)
		var value T
		err := clerk.Save(ctx)
		if err == nil {
			value, err = work(seat)
		}
		f, failed := AsFailure(err)
		if !failed {
			return value, err
		}
		clerk.Tell("%s gives up the seat: %s", seat.Model, f.reason)
		record.Replaced = append(record.Replaced, run.Absence{Name: seat.Model, Reason: f.reason})
		reasons = append(reasons, f.Error())
	}
	*record = run.Seat{Avoided: record.Avoided, Replaced: record.Replaced}
	var none T
	return none, fmt.Errorf("%w: %s", run.ErrSeatUnfilled, strings.Join(reasons, "; "))
}

// afterHandOver rewords why the models were or were not seated, for those that gave the seat up and the one that has it now.
func afterHandOver(seat run.Seat) []run.Candidate {
	candidates := slices.Clone(seat.Candidates)
	for i, c := range candidates {
		if slices.ContainsFunc(seat.Replaced, func(a run.Absence) bool { return a.Name == c.Model }) {
			candidates[i].Reason = "failed in the seat, and gave it up"
		} else if last := len(seat.Replaced) - 1; last >= 0 && c.Model == seat.Model {
			candidates[i].Reason = "is seated in place of " + seat.Replaced[last].Name + ", which failed"
		}
	}
	return candidates
}
