package casting

import (
	"cmp"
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

// A Lineup is an evaluation's cast by name. It is journalled, so that a resumed run goes on with the same one.
type Lineup struct {
	Members string            `json:"members"`
	Seat    string            `json:"seat"`
	Kin     map[string]string `json:"kin"`
	Judge   string            `json:"judge"`
	Roomy   bool              `json:"roomy"`
}

// Evaluation casts a lineup.
func (p *Pool) Evaluation(names Lineup) (cast eval.Cast, credits Credits, err error) {
	critic := func(name string) protocol.Player {
		player, failure := p.named(name)
		player.Roomy, err = names.Roomy, errors.Join(err, failure)
		return player
	}
	cast = eval.Cast{Members: critic(names.Members), Seat: critic(names.Seat), Kin: map[string]protocol.Player{}}
	for of, name := range names.Kin {
		cast.Kin[of] = critic(name)
	}
	if names.Judge != "" {
		cast.Judge = new(critic(names.Judge))
	}
	if cast.Seat.RelatedTo(cast.Members) {
		cast.Seat.Tier = selector.InLineage
		credits.Notes = []string{"The seat and the members share a lineage, so the arm called the foreign seat is not foreign."}
	}
	credits.Members = membersOf(cast.Members)
	credits.Seat = run.Seat{Model: cast.Seat.Model, Digest: cast.Seat.Digest, Lineages: cast.Seat.Lineages, Tier: cast.Seat.Tier}
	return cast, credits, err
}

// Auditionee returns the local model that is named for an audition.
func (p *Pool) Auditionee(name string) (protocol.Player, error) {
	if p.absent != nil {
		return protocol.Player{}, fmt.Errorf("%w: %s", run.ErrSeatUnfilled, p.why())
	}
	player, err := p.named(name)
	if err == nil && player.Digest == "" {
		err = configs.Invalidf("%s is remote, and only a local model takes the seat; measure it with `dissonance eval --seat`", player.Model)
	}
	return player, err
}

// Complete fills in a lineup of which the members, the seat or the judge may have been asked for.
func (p *Pool) Complete(asked Lineup) (Lineup, error) {
	pair, err := p.pairFor(asked)
	if err != nil {
		return Lineup{}, err
	}
	members, err := p.named(pair[0])
	seat, other := p.named(pair[1])
	if err = errors.Join(err, other); err != nil {
		return Lineup{}, err
	}
	names := Lineup{Members: pair[0], Seat: pair[1], Kin: map[string]string{}, Judge: asked.Judge, Roomy: members.Roomy && seat.Roomy}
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
func (p *Pool) pairFor(asked Lineup) (names [2]string, err error) {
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
	members = cmp.Or(members, other(usual, seat))
	if seat == "" && members == "" {
		return names, fmt.Errorf("%w: %s", run.ErrSeatUnfilled, p.why())
	} else if seat == "" || members == "" {
		return names, configs.Invalidf("an evaluation compares two models, and only %s is to be had; `dissonance setup` gets another, "+
			"and `dissonance eval --audition MODEL` tries one alone", seat+members)
	}
	return [2]string{members, seat}, nil
}
