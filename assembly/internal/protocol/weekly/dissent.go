package weekly

import (
	"context"
	"errors"
	"slices"

	"dissonance/assembly/internal/playbook"
	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/run"
	"dissonance/selector"
	"dissonance/telemetry"
)

// dissented is what the dissent step leaves in the journal: one seat, the packages as it left them, and its objection to each.
type dissented struct {
	Seat       run.Seat        `json:"seat"`
	Objections []run.Objection `json:"objections"`
	// Proposals is empty where the built-in checks sat alone.
	Proposals []playbook.Proposal `json:"proposals,omitempty"`
}

func (a *assembly) dissent(ctx context.Context) ([]run.Objection, error) {
	done, err := protocol.Step(ctx, a.Clerk, StepDissent, func() (done dissented, err error) {
		if a.cast.RulesOnly {
			return dissented{Seat: run.Seat{Tier: selector.RulesOnly}}, nil
		}
		done, err = protocol.FillSeat(ctx, a.Clerk, a.cast.Seats, func(seat protocol.Player) (dissented, error) { return a.crossExamine(ctx, seat) })
		done.Seat = a.Result.Seat
		return done, err
	})
	if err != nil {
		return nil, err
	}
	a.Result.Seat = done.Seat
	if len(done.Proposals) > 0 {
		a.proposals = done.Proposals
	}
	return done.Objections, a.Save(ctx)
}

// crossExamine puts each package to the seat. One that is left with too few cases gives its place to the next on the agenda.
func (a *assembly) crossExamine(ctx context.Context, seat protocol.Player) (done dissented, err error) {
	done.Proposals = slices.Clone(a.proposals)
	for i := 0; i < len(done.Proposals); i++ {
		p := &done.Proposals[i]
		objection, err := a.object(ctx, seat, p)
		if err != nil {
			return done, err
		}
		done.Objections = append(done.Objections, objection)
		if p.Collapsed() && p.Unvoted == "" {
			p.Unvoted = run.TooFewCases
			done.Proposals = playbook.WithNext(done.Proposals, a.agenda)
		}
	}
	return done, nil
}

// object gets the seat's objection to one package. The seat sees evidence and packages only.
//
// Its objection rests on the cases that it doubts and the stop that it would have let through. A large model whose doubts came
// to nothing words one of its own. A small one invents faults when it does, so it is asked to only where there is no case to read.
func (a *assembly) object(ctx context.Context, seat protocol.Player, p *playbook.Proposal) (run.Objection, error) {
	if err := a.examine(ctx, seat, p); err != nil {
		return run.Objection{}, err
	}
	stop, err := a.searchStops(ctx, seat, *p)
	if err != nil {
		return run.Objection{}, err
	}
	rested, asked := objectionFrom(*p, stop, seat)
	if asked && (!seat.Roomy || rested.Status == run.Upheld) {
		return rested, nil
	}
	if !seat.Roomy && slices.ContainsFunc(p.Cases, func(c telemetry.Case) bool { return c.Commit != "" || c.Conversation != "" }) {
		return a.nameWeakest(ctx, seat, *p)
	}
	worded, err := a.wordObjection(ctx, seat, *p)
	switch {
	case !errors.Is(err, errUngrounded):
		return worded, err
	case asked:
		return rested, nil
	}
	return a.nameWeakest(ctx, seat, *p)
}
