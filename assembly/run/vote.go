package run

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// A Vote is one member's valid vote on one package.
type Vote struct {
	Member        string      `json:"member"`
	Choice        Disposition `json:"choice"`
	Confidence    float64     `json:"confidence"`
	Believability float64     `json:"believability"`
	Facts         []string    `json:"facts,omitempty"`
	// Reason is asked for only in a minority report.
	Reason      string   `json:"reason,omitempty"`
	Unsupported []string `json:"unsupported,omitempty"`
}

// Weight is what the vote counts for.
func (v Vote) Weight() float64 { return v.Believability * v.Confidence }

// A Tally is the votes on one package and what they come to.
type Tally struct {
	Outcome Disposition `json:"outcome"`
	Adopt   float64     `json:"adopt"`
	Defer   float64     `json:"defer"`
	Drop    float64     `json:"drop"`
	Votes   []Vote      `json:"votes"`
	Absent  []Absence   `json:"absent,omitempty"`
	// Spared are the members who were not asked, since they could not have changed the outcome.
	Spared []string `json:"spared,omitempty"`
	// Carried is set where these are the votes from before the dissent, which gave no cause to ask again.
	Carried bool `json:"carried,omitempty"`
}

// Lead is how far the heaviest choice is ahead of the next.
func (t Tally) Lead() float64 {
	weights := slices.Sorted(slices.Values([]float64{t.Adopt, t.Defer, t.Drop}))
	return weights[2] - weights[1]
}

// Count tallies votes by weight, not by heads. A tie for first place defers.
func Count(votes []Vote, absent []Absence) Tally {
	sum := func(choice Disposition) float64 {
		total := 0.0
		for _, vote := range votes {
			if vote.Choice == choice {
				total += vote.Weight()
			}
		}
		return math.Round(total*1e6) / 1e6 // so that the order of addition cannot break a tie
	}
	t := Tally{Outcome: Defer, Adopt: sum(Adopt), Defer: sum(Defer), Drop: sum(Drop), Votes: votes, Absent: absent}
	switch {
	case t.Adopt > t.Defer && t.Adopt > t.Drop:
		t.Outcome = Adopt
	case t.Drop > t.Defer && t.Drop > t.Adopt:
		t.Outcome = Drop
	}
	return t
}

// among counts again without the members who are absent from another tally.
func (t Tally) among(other Tally) Tally {
	return Count(slices.DeleteFunc(slices.Clone(t.Votes), func(v Vote) bool {
		return slices.ContainsFunc(other.Absent, func(a Absence) bool { return a.Name == v.Member })
	}), nil)
}

// Quorate reports whether more than half of the members cast a valid vote.
func (t Tally) Quorate() bool { return len(t.Votes) > len(t.Absent) }

// StrongestLoser returns the heaviest vote against the outcome, or nil if there is none.
func (t Tally) StrongestLoser() *Vote {
	var strongest *Vote
	for _, vote := range t.Votes {
		if vote.Choice != t.Outcome && (strongest == nil || vote.Weight() > strongest.Weight()) {
			strongest = &vote
		}
	}
	return strongest
}

// String gives each choice's heads and weight: "adopt 2 (0.80), defer 1 (0.30)".
func (t Tally) String() string {
	var parts []string
	weights := []float64{t.Adopt, t.Defer, t.Drop}
	for i, choice := range []Disposition{Adopt, Defer, Drop} {
		heads := 0
		for _, vote := range t.Votes {
			if vote.Choice == choice {
				heads++
			}
		}
		if heads > 0 {
			parts = append(parts, fmt.Sprintf("%d %s (weight %.2f)", heads, choice, weights[i]))
		}
	}
	if len(t.Absent) > 0 {
		parts = append(parts, fmt.Sprintf("%d absent", len(t.Absent)))
	}
	if len(t.Spared) > 0 {
		parts = append(parts, fmt.Sprintf("%d not needed", len(t.Spared)))
	}
	return strings.Join(parts, ", ")
}
