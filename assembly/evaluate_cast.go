package assembly

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"dissonance/assembly/internal/eval"
	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/internal/seating"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/selector"
)

// A lineup is an evaluation's cast by name. It is journalled, so that a resumed run goes on with the same one.
type lineup struct {
	Members string            `json:"members"`
	Seat    string            `json:"seat"`
	Kin     map[string]string `json:"kin"`
	Judge   string            `json:"judge"`
	Roomy   bool              `json:"roomy"`
}

func (s *Sitting) castEvaluation(ctx context.Context, p *pool) (eval.Cast, error) {
	names, err := protocol.Step(ctx, s.clerk, "cast", func() (lineup, error) { return p.lineupFor(*s.spec.Evaluation) })
	if err != nil {
		return eval.Cast{}, err
	}
	critic := func(name string) protocol.Player {
		player, failure := p.named(name)
		player.Roomy, err = names.Roomy, errors.Join(err, failure)
		return player
	}
	cast := eval.Cast{Members: critic(names.Members), Seat: critic(names.Seat), Kin: map[string]protocol.Player{}}
	for of, name := range names.Kin {
		cast.Kin[of] = critic(name)
	}
	if names.Judge != "" {
		cast.Judge = new(critic(names.Judge))
	}
	if err != nil {
		return cast, fmt.Errorf("%w\nThis evaluation began with that model; `dissonance cancel %s` lets a new one start", err, s.ID())
	}
	return cast, nil
}

func (p *pool) lineupFor(asked evaluation) (lineup, error) {
	pair, err := p.pairFor(asked)
	if err != nil {
		return lineup{}, err
	}
	members, err := p.named(pair[0])
	seat, other := p.named(pair[1])
	if err = errors.Join(err, other); err != nil {
		return lineup{}, err
	}
	names := lineup{Members: pair[0], Seat: pair[1], Kin: map[string]string{}, Judge: asked.Judge, Roomy: members.Roomy && seat.Roomy}
	isThird := func(model protocol.Player) bool {
		return model.Based && !model.RelatedTo(members) && !model.RelatedTo(seat)
	}
	for _, occupant := range p.plan.Viable {
		model := p.local(occupant)
		if isThird(model) {
			names.Judge = cmp.Or(names.Judge, model.Model)
		}
		for _, of := range []protocol.Player{members, seat} {
			peer := of.Parameters > 0 && 2*model.Parameters >= of.Parameters
			if peer && model.RelatedTo(of) && model.Model != members.Model && model.Model != seat.Model {
				names.Kin[of.Model] = cmp.Or(names.Kin[of.Model], model.Model)
			}
		}
	}
	if asked.Judge == "" {
		return names, nil
	}
	judge, err := p.named(asked.Judge)
	if err == nil && !isThird(judge) {
		err = configs.Invalidf("%s cannot judge, as it is not known to be of a third lineage; name another", judge.Model)
	}
	return names, err
}

// pairFor names the members' model and the seat: those asked for, or else those that an assembly would have.
func (p *pool) pairFor(asked evaluation) (names [2]string, err error) {
	usual := slices.Clone(p.plan.Seats)
	if p.plan.Members != nil {
		usual = append([]seating.Occupant{*p.plan.Members}, usual...)
	}
	other := func(occupants []seating.Occupant, taken string) string {
		i := slices.IndexFunc(occupants, func(o seating.Occupant) bool { return !selector.SameName(o.Model, taken) })
		if i < 0 {
			return ""
		}
		return occupants[i].Model
	}
	members := cmp.Or(asked.Members, p.settings.Members.Model)
	seat := cmp.Or(asked.Seat, other(p.plan.Seats, members))
	if members = cmp.Or(members, other(usual, seat)); seat == "" && members == "" {
		return names, fmt.Errorf("%w: %s", run.ErrSeatUnfilled, p.why())
	} else if seat == "" || members == "" {
		return names, configs.Invalidf("an evaluation compares two models, and only %s is to be had; `dissonance setup` gets another, "+
			"and `dissonance eval --audition MODEL` tries one alone", seat+members)
	}
	return [2]string{members, seat}, nil
}
