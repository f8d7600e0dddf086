package seating

import (
	"fmt"
	"math"
	"slices"

	"dissonance/selector"
)

// Shortage names the smallest installed model that lacks only free memory to be a seat of another lineage.
// It is empty where there is such a seat already, or where no such model could ever fit.
func Shortage(situation selector.Situation) string {
	foreign := func(c selector.Candidate) bool { return c.Tier != selector.InLineage && !c.AtChance() }
	now := selector.Choose(situation)
	if slices.ContainsFunc(now.Seats, foreign) {
		return ""
	}
	seats := selector.Choose(emptied(situation)).Seats
	for _, c := range slices.Backward(now.Candidates) {
		if c.Viable || !slices.ContainsFunc(seats, func(seat selector.Candidate) bool { return seat.Model == c.Model && foreign(seat) }) {
			continue
		}
		otherwise := "No model in the catalogue would fit as it is."
		if selector.Suggest(situation) != nil {
			otherwise = "Failing that, `dissonance setup` gets a smaller model."
		}
		return fmt.Sprintf("%s is installed and could take the seat, but it %s. Free some memory or lower assembly.context. %s", c.Model, c.Reason, otherwise)
	}
	return ""
}

// emptied is the situation with nothing else in memory.
func emptied(s selector.Situation) selector.Situation {
	s.Machine.RAM.Free, s.Machine.VRAM.Free = s.Machine.RAM.Total, s.Machine.VRAM.Total
	if s.Machine.RAM.Stated { // the user said what is free, and not what there is
		s.Machine.RAM.Free = math.MaxInt64 / 4
	}
	return s
}
