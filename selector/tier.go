package selector

import "slices"

// Tier says how independent of the team the seat is.
type Tier string

// The tiers, from the best down.
const (
	Independent Tier = "independent" // no known lineage is shared with the team or the members
	Unverified  Tier = "unverified"  // the team's lineage or the seat's is unknown
	InLineage   Tier = "in-lineage"  // the seat shares a lineage with the team or the members
	RulesOnly   Tier = "rules-only"  // no model: the built-in checks take the seat
)

// AtLeast reports whether t is as good as minimum, or better.
func (t Tier) AtLeast(minimum Tier) bool { return t.rank() >= minimum.rank() }

func (t Tier) rank() int {
	return slices.Index([]Tier{RulesOnly, InLineage, Unverified, Independent}, t)
}
