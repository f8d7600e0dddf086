package selector

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// Situation is everything that the choice depends on.
type Situation struct {
	Installed []Model
	Machine   Machine
	Load      Load
	Team      []Use
	// Avoid and Named are the lineages that settings add: to avoid, and to model names.
	Avoid []string
	Named map[string][]string
	// Member is the installed model that the user configured for the members.
	// RemoteMember is the name of one that another provider serves.
	Member, RemoteMember string
	// Insiders are further models that the seat must be foreign to, such as members who have spoken.
	Insiders    []Insider
	MinimumTier Tier
	TimeBudget  time.Duration
}

// Choice is who sits where, and why.
type Choice struct {
	Avoid []string
	// Seats is the seat, and then in order those that take over if it fails. It may be empty.
	Seats []Candidate
	// Members is nil where the playbook or a remote model plays them.
	Members *Candidate
	// Candidates are all the installed models, with the most parameters first.
	Candidates []Candidate
	// Notes are warnings, and the settings that would settle an unverified tier.
	Notes []string
}

// Choose fills the seat and picks the members' model.
func Choose(s Situation) Choice {
	candidates := s.weigh(s.Installed)
	choice := s.choose(slices.Clone(candidates))
	for i, c := range candidates {
		if c.Measured && (c.Viable || c.tooSlow) && !choice.casts(c) && s.choose(hastened(candidates, i)).casts(c) {
			choice.Candidates[i].Retime = true
			choice.Candidates[i].Reason += "; `dissonance doctor` times it anew"
		}
	}
	return choice
}

// casts reports whether a model has the seat or plays the members.
func (c Choice) casts(model Candidate) bool {
	return len(c.Seats) > 0 && c.Seats[0].Model == model.Model || c.Members != nil && c.Members.Model == model.Model
}

// hastened is the candidates as they would be if one of them took no time.
func hastened(candidates []Candidate, i int) []Candidate {
	candidates = slices.Clone(candidates)
	c := &candidates[i]
	c.Speed, c.Viable = Speed{Read: math.Inf(1), Write: math.Inf(1)}, true
	return candidates
}

func (s Situation) choose(candidates []Candidate) Choice {
	team, members := s.team(), s.configured(candidates)
	seats := team.rank(candidates)
	seats = slices.DeleteFunc(seats, func(c Candidate) bool { return !c.Tier.AtLeast(s.MinimumTier) })
	if len(seats) > 0 && !s.membersAreNamed() {
		members = s.membersBeside(seats[0], candidates)
		seats = s.understudies(team, seats, members)
	}
	choice := Choice{Avoid: team.avoid, Seats: withoutCopies(seats), Members: members, Candidates: candidates}
	s.explain(&choice, team)
	return choice
}

func (s Situation) membersAreNamed() bool { return s.Member != "" || s.RemoteMember != "" }

// configured returns the installed model that the user named for the members, if there is one.
func (s Situation) configured(candidates []Candidate) *Candidate {
	for _, c := range candidates {
		if s.Member != "" && SameName(c.Model, s.Member) {
			return &c
		}
	}
	return nil
}

// rank returns the viable candidates with their tiers, in the order that they get the seat.
func (t team) rank(candidates []Candidate) []Candidate {
	var seats []Candidate
	for _, c := range candidates {
		if c.Viable {
			c.Tier = t.tier(c)
			seats = append(seats, c)
		}
	}
	slices.SortStableFunc(seats, t.compare)
	return seats
}

// compare puts foreign models first, then those of unknown base, then those in the lineage
// that the team uses least. One that failed its audition comes after all that did not.
// Equals stay as they come, which is largest first.
func (t team) compare(a, b Candidate) int {
	if a.AtChance() != b.AtChance() {
		return map[bool]int{true: 1, false: -1}[a.AtChance()]
	}
	standing := func(c Candidate) float64 {
		switch {
		case c.Tier == InLineage:
			return 2 + t.use(c)
		case !c.Based():
			return 1
		}
		return 0
	}
	return cmp.Compare(standing(a), standing(b))
}

// membersBeside picks the largest viable model that is no kin of the seat and has time for the
// members' part. One of unknown base might be kin, so it never joins an independent seat.
// A seat that is in the team's lineage has no independence to lose, and may serve as both.
func (s Situation) membersBeside(seat Candidate, candidates []Candidate) *Candidate {
	var kin *Candidate
	for _, c := range candidates {
		switch {
		case !c.Viable || seat.seatTime()+c.membersTime() > s.TimeBudget:
		case !c.kin(seat) && (c.Based() || seat.Tier != Independent):
			return &c
		case kin == nil && seat.Tier == InLineage:
			kin = &c
		}
	}
	return kin
}

// understudies reorders the models behind the seat now that the members are known:
// their kin can take over only in the in-lineage tier.
func (s Situation) understudies(t team, seats []Candidate, members *Candidate) []Candidate {
	if members == nil {
		return seats
	}
	rest := seats[1:]
	for i := range rest {
		if rest[i].kin(*members) {
			rest[i].Tier = InLineage
		}
	}
	slices.SortStableFunc(rest, t.compare)
	return slices.DeleteFunc(seats, func(c Candidate) bool { return !c.Tier.AtLeast(s.MinimumTier) })
}

// withoutCopies keeps the first of each digest: a copy would fail as its original did.
func withoutCopies(seats []Candidate) []Candidate {
	var kept []Candidate
	for _, c := range seats {
		if !slices.ContainsFunc(kept, func(k Candidate) bool { return k.Digest != "" && k.Digest == c.Digest }) {
			kept = append(kept, c)
		}
	}
	return kept
}
