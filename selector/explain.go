package selector

import (
	"fmt"
	"slices"
)

// explain gives every viable candidate its tier and reason, and the choice its notes.
func (s Situation) explain(choice *Choice, t team) {
	for i := range choice.Candidates {
		c := &choice.Candidates[i]
		if c.Viable {
			c.Tier = t.tier(*c)
			c.Reason = s.reason(*c, *choice) + s.whyNotMembers(*c, *choice)
		}
		if choice.Members != nil && c.Model == choice.Members.Model {
			if !c.Viable && !c.source.Cloud {
				choice.note(fmt.Sprintf("%s plays the members as settings ask, but it %s.", c.Model, c.Reason))
			}
			c.Reason, choice.Members.Tier = "plays the members, and "+c.Reason, t.tier(*c)
		}
	}
	if len(choice.Seats) == 0 {
		if s.MinimumTier == Independent {
			choice.note(t.doubt)
		}
		return
	}
	choice.note(t.remark)
	switch seat := choice.Seats[0]; seat.Tier {
	case Unverified:
		choice.note(t.doubt)
		if !seat.Based() {
			choice.note(fmt.Sprintf("Nothing shows which model %s is built on. %s", seat.Model, nameIt(seat.Model)))
		}
	case InLineage:
		choice.note(fmt.Sprintf("No viable model%s is of another lineage: %s %s.", choice.butForFailures(), seat.Model, kinship(seat, choice.Avoid)))
	}
}

// butForFailures is a clause for where a foreign model lost the seat at its audition.
func (c *Choice) butForFailures() string {
	if slices.ContainsFunc(c.Seats, func(seat Candidate) bool { return seat.Tier != InLineage && seat.AtChance() }) {
		return " that has not failed its audition"
	}
	return ""
}

func (c *Choice) note(text string) {
	if text != "" {
		c.Notes = append(c.Notes, text)
	}
}

func (s Situation) reason(c Candidate, choice Choice) string {
	place := slices.IndexFunc(choice.Seats, func(seat Candidate) bool { return seat.Model == c.Model })
	switch {
	case !c.Tier.AtLeast(s.MinimumTier):
		return fmt.Sprintf("would be %s, and seat.minimum_tier is %s", c.Tier, s.MinimumTier)
	case c.AtChance() && place == 0:
		return fmt.Sprintf("is seated for want of another, though it failed its audition (%s), so its answers count for nothing", c.Audition.Summary)
	case c.AtChance():
		return fmt.Sprintf("failed its audition (%s); `dissonance eval --audition %s --forget` sets that aside", c.Audition.Summary, c.Model)
	case place == 0 && c.Tier == InLineage:
		return "is seated for want of another lineage, though it " + kinship(c, choice.Avoid)
	case place == 0 && !c.Based():
		return "is seated, though the model that it is built on is unknown"
	case place == 0:
		return "is seated as the largest viable model of another lineage"
	case c.Tier == InLineage:
		return kinship(c, choice.Avoid)
	case c.Digest != "" && c.Digest == choice.Seats[0].Digest:
		return "is a copy of the seat"
	case !c.Based():
		return "is built on an unknown model, so it cannot be shown independent"
	default:
		return "is no larger than the seat"
	}
}

// whyNotMembers is a clause for a model that lacks only the time to play the members.
func (s Situation) whyNotMembers(c Candidate, choice Choice) string {
	if len(choice.Seats) == 0 || s.membersAreNamed() || choice.Members != nil && choice.Members.Parameters >= c.Parameters {
		return ""
	}
	if left := s.TimeBudget - choice.Seats[0].seatTime(); c.membersTime() > left && !c.kin(choice.Seats[0]) {
		return fmt.Sprintf("; as the members it would take %s, and the seat leaves %s of assembly.time_budget", roughly(c.membersTime()), roughly(left))
	}
	return ""
}

func kinship(c Candidate, avoid []string) string {
	if shared := common(c.Lineages, avoid); len(shared) > 0 {
		return "has a lineage to avoid (" + Titles(shared) + ")"
	}
	return "has the same weights as a model of the team"
}
