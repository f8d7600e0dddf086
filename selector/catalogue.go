package selector

import (
	"cmp"
	"slices"
	"strings"
)

func catalogue() []Model {
	var models []Model
	for _, row := range table("catalogue") {
		whole := func(column int) int { return int(number(row[column])) }
		models = append(models, Model{Name: row[0], Size: int64(number(row[1]) * 1e6), Audition: knownAudition(row[10]), Facts: Facts{
			Chat: true, Parameters: int64(number(row[2]) * 1e9), Architecture: row[3],
			Shape: Shape{
				Layers: whole(4), KVHeads: []int{whole(5)}, HeadWidth: 2 * whole(6),
				Context: whole(7), Window: whole(8), ActiveExperts: number(row[9]),
			},
		}})
	}
	return models
}

func knownAudition(result string) *Audition {
	if result == "" {
		return nil
	}
	return &Audition{Passed: result == "passes", Summary: "it " + result + " by the catalogue"}
}

// offers are the catalogue's viable models that are not installed, largest first.
func (s Situation) offers() []Candidate {
	return slices.DeleteFunc(s.weigh(catalogue()), func(c Candidate) bool {
		_, installed := find(c.Model, s.Installed)
		return installed || !c.Viable
	})
}

// Suggest returns the largest catalogue model that would take the seat if it were pulled.
// Qwen3 comes first, as the family that the method was published with, unless a larger model is known to pass the audition.
// It returns nil if none fits that is larger than a foreign seat, or if the memory is unknown.
func Suggest(s Situation) *Candidate {
	sitting := foreignSeat(s.unbarred())
	if sitting != nil && !sitting.Tier.AtLeast(s.MinimumTier) {
		return nil
	}
	return s.suggest(s.offers(), sitting)
}

// unbarred is the choice with no minimum tier. Where the team is unknown, no download would reach that tier.
func (s Situation) unbarred() Choice {
	s.MinimumTier = RulesOnly
	return Choose(s)
}

// foreignSeat returns the seat if it is of a known lineage that need not be avoided, and has not failed its audition.
func foreignSeat(choice Choice) *Candidate {
	if len(choice.Seats) > 0 && choice.Seats[0].Based() && choice.Seats[0].Tier != InLineage && !choice.Seats[0].AtChance() {
		return &choice.Seats[0]
	}
	return nil
}

func (s Situation) suggest(offers []Candidate, sitting *Candidate) *Candidate {
	seats := slices.DeleteFunc(s.team().rank(offers), func(c Candidate) bool {
		return c.Tier == InLineage || c.AtChance() || sitting != nil && c.Parameters <= sitting.Parameters
	})
	if len(seats) == 0 || s.Machine.Unknown {
		return nil
	}
	qwen := max(0, slices.IndexFunc(seats, func(c Candidate) bool { return strings.HasPrefix(c.Model, "qwen3:") }))
	if passer := slices.IndexFunc(seats[:qwen], func(c Candidate) bool { return c.Audition != nil }); passer >= 0 {
		return &seats[passer]
	}
	return &seats[qwen]
}

// largestProposal keeps a first download within reason, however large the machine.
const largestProposal = 25e9

// leastUseful is the number of parameters below which a seat is proposed only for want of a larger one, even of Qwen3.
const leastUseful = 1e9

// Propose returns the catalogue models to pull so that the seat and the members each have a model,
// of different lineages, within disk bytes. It proposes nothing where both are filled already.
func Propose(s Situation, disk int64) (seat, members *Candidate) {
	choice := s.unbarred()
	sitting, configured := foreignSeat(choice), s.membersAreNamed()
	if s.Machine.Unknown || sitting != nil && (configured || choice.Members != nil) {
		return nil, nil
	}
	offers := s.offers()
	// The members read and write three times as much as the seat, so it leaves them time and disk.
	affordable := slices.DeleteFunc(slices.Clone(offers), func(c Candidate) bool {
		return c.seatTime() > s.TimeBudget/4 || c.Size > min(disk/2, largestProposal)
	})
	useful := slices.DeleteFunc(slices.Clone(affordable), func(c Candidate) bool { return c.Parameters < leastUseful })
	seat = cmp.Or(s.suggest(useful, sitting), s.suggest(affordable, sitting))
	if seat != nil {
		sitting, disk = seat, disk-seat.Size
	}
	if sitting == nil || configured || s.membersBeside(*sitting, choice.Candidates) != nil {
		return seat, nil
	}
	return seat, s.membersBeside(*sitting, slices.DeleteFunc(offers, func(c Candidate) bool {
		return c.Size > min(disk, largestProposal) || c.Parameters >= sitting.Parameters // it would take the seat
	}))
}
