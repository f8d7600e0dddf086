package casting

import (
	"fmt"
	"slices"

	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/internal/protocol/weekly"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/selector"
)

// Past is what an assembly has done in its earlier sittings. It is zero for a new one.
type Past struct {
	Seat    run.Seat
	Members run.Members
	// Drafted and Dissented say that those steps are finished.
	Drafted, Dissented bool
}

// Credits are what a run's report says of its cast.
type Credits struct {
	Seat    run.Seat
	Members run.Members
	Notes   []string
}

// Assembly seats the roles that still have work to do. The credits hold even with an error.
//
// With firstLook set, a machine that has no usable model gets the built-in checks alone.
// Otherwise having no seat is a failure, and must not pass for a result.
func (p *Pool) Assembly(past Past, firstLook bool) (cast weekly.Cast, credits Credits, err error) {
	cast.Seats, credits = p.seats(), Credits{Seat: past.Seat, Members: past.Members}
	if len(cast.Seats) == 0 && !past.Dissented {
		return p.withoutSeat(past, firstLook)
	}
	before := past.Members.Model
	if !past.Drafted || before != "" {
		if cast.Members, err = p.members(past); err != nil {
			return cast, credits, err
		}
	}
	if m := cast.Members; m != nil {
		credits.Members = run.Members{Model: m.Model, Digest: m.Digest, Lineages: m.Lineages, Slight: m.Slight}
		if before != "" && m.Model != before {
			credits.Notes = append(credits.Notes, before+" played the members until the run was resumed.")
		}
	}
	if !past.Dissented {
		credits.Seat, credits.Notes = p.seatOf(cast.Seats[0], past), append(credits.Notes, p.plan.Notes...)
	}
	return cast, credits, nil
}

// seatOf gives the lineages that were avoided, and each candidate's reason, as they were when first settled.
func (p *Pool) seatOf(player protocol.Player, past Past) run.Seat {
	seat := run.Seat{Model: player.Model, Digest: player.Digest, Tier: player.Tier, Lineages: player.Lineages, Avoided: p.plan.Avoid}
	if past.Members.Model != "" { // the plan's list now has the members' lineages too
		seat.Avoided = past.Seat.Avoided
	}
	if past.Seat.Model == player.Model {
		seat.Candidates = past.Seat.Candidates
		return seat
	}
	for _, candidate := range p.plan.Candidates {
		seat.Candidates = append(seat.Candidates, run.Candidate{Model: candidate.Model, Reason: candidate.Reason})
	}
	return seat
}

// members returns the model that plays the members, or nil for the playbook. A resumed run keeps
// its model where it can, and otherwise takes one that leaves a finished seat's tier true.
func (p *Pool) members(past Past) (*protocol.Player, error) {
	var choices []protocol.Player
	before := past.Members.Model
	for _, viable := range p.plan.Viable {
		if viable.Model == before && p.settings.Members.Model == "" {
			choices = append(choices, p.local(viable))
		}
	}
	if p.remoteMembers != nil {
		choices = append(choices, *p.remoteMembers)
	} else if p.plan.Members != nil {
		choices = append(choices, p.local(*p.plan.Members))
	}
	if seat := past.Seat; past.Dissented && seat.Tier != selector.InLineage {
		choices = slices.DeleteFunc(choices, func(o protocol.Player) bool {
			return o.Model != before && (!o.Based || o.RelatedTo(protocol.Player{Model: seat.Model, Lineages: seat.Lineages}))
		})
	}
	switch {
	case len(choices) == 0 && before == "":
		return nil, nil
	case len(choices) == 0:
		return nil, fmt.Errorf("%s, which plays the members, is not available, and no other model can stand in: %s", before, p.why())
	}
	return &choices[0], nil
}

func (p *Pool) withoutSeat(past Past, firstLook bool) (weekly.Cast, Credits, error) {
	if !firstLook || len(p.plan.Viable) > 0 || p.remoteMembers != nil {
		credits := Credits{Seat: run.Seat{Avoided: past.Seat.Avoided}, Members: past.Members}
		return weekly.Cast{}, credits, fmt.Errorf("%w: %s", run.ErrSeatUnfilled, p.why())
	}
	cast, credits, err := RulesOnly(p.settings, past, p.why())
	credits.Notes = []string{"No model was usable: " + p.why()}
	return cast, credits, err
}

// RulesOnly casts no model, for the reason given, if settings allow that tier.
func RulesOnly(settings configs.Settings, past Past, why string) (weekly.Cast, Credits, error) {
	credits := Credits{Seat: past.Seat, Members: past.Members}
	if minimum := selector.Tier(settings.Seat.MinimumTier); !selector.RulesOnly.AtLeast(minimum) {
		return weekly.Cast{}, credits, fmt.Errorf("%w: seat.minimum_tier is %s, and %s", run.ErrSeatUnfilled, minimum, why)
	}
	credits.Seat = run.Seat{Tier: selector.RulesOnly}
	return weekly.Cast{RulesOnly: true}, credits, nil
}
