package selector

import (
	"slices"
	"strings"
)

func catalogue() []Model {
	var models []Model
	for _, row := range table("catalogue") {
		whole := func(column int) int { return int(number(row[column])) }
		models = append(models, Model{Name: row[0], Size: int64(number(row[1]) * 1e6), Facts: Facts{
			Chat: true, Parameters: int64(number(row[2]) * 1e9), Architecture: row[3],
			Shape: Shape{
				Layers: whole(4), KVHeads: []int{whole(5)}, HeadWidth: 2 * whole(6),
				Context: whole(7), Window: whole(8), ActiveExperts: number(row[9]),
			},
		}})
	}
	return models
}

// offers are the catalogue's viable models that are not installed, largest first.
func (s Situation) offers() []Candidate {
	return slices.DeleteFunc(s.weigh(catalogue()), func(c Candidate) bool {
		_, installed := find(c.Model, s.Installed)
		return installed || !c.Viable
	})
}

// Suggest returns the largest catalogue model that could take the seat if it were pulled.
// Qwen3 comes first, as the family that the method was published with. It returns nil if none
// fits, or if the memory is unknown.
func Suggest(s Situation) *Candidate { return s.suggest(s.offers()) }

func (s Situation) suggest(offers []Candidate) *Candidate {
	team, _ := s.teamWithMember(s.weigh(s.Installed))
	seats := slices.DeleteFunc(team.rank(offers), func(c Candidate) bool { return c.Tier == InLineage })
	if len(seats) == 0 || s.Machine.Unknown {
		return nil
	}
	return &seats[max(0, slices.IndexFunc(seats, func(c Candidate) bool { return strings.HasPrefix(c.Model, "qwen3:") }))]
}

// largestProposal keeps a first download within reason, however large the machine.
const largestProposal = 25e9

// Propose returns the catalogue models to pull so that the seat and the members each have a model,
// of different lineages, within disk bytes. It proposes nothing where both are filled already.
func Propose(s Situation, disk int64) (seat, members *Candidate) {
	choice := Choose(s)
	var sitting *Candidate
	if len(choice.Seats) > 0 && choice.Seats[0].based && choice.Seats[0].Tier != InLineage {
		sitting = &choice.Seats[0]
	}
	configured := s.Member != "" || s.RemoteMember != ""
	if s.Machine.Unknown || sitting != nil && (configured || choice.Members != nil) {
		return nil, nil
	}
	offers := s.offers()
	// The members read and write three times as much as the seat, so it leaves them time and disk.
	seat = s.suggest(slices.DeleteFunc(slices.Clone(offers), func(c Candidate) bool {
		return c.seatTime() > s.TimeBudget/4 || c.Size > min(disk/2, largestProposal) ||
			sitting != nil && c.Parameters <= sitting.Parameters
	}))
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
