package run

import (
	"fmt"
	"slices"
	"strings"

	"dissonance/telemetry"
)

// An Examination is the seat's questioning of one finding's cases. Its belief in each is with the case.
type Examination struct {
	Finding  string `json:"finding"`
	Question string `json:"question"`
	// Decoys are its beliefs, from 0 to 1, in excerpts that are no cases of the finding.
	Decoys []float64 `json:"decoys"`
	// Void says why its answers count for nothing. It is empty if they count.
	Void string `json:"void,omitempty"`
}

// ObjectionStatus is what code made of an objection.
type ObjectionStatus string

// The statuses of an objection. One that is refuted is never major.
const (
	Upheld   ObjectionStatus = "upheld"
	Refuted  ObjectionStatus = "refuted"
	Untested ObjectionStatus = "untested"
)

// Struck returns the cases that the seat doubted and code struck.
func (p Package) Struck() []telemetry.Case {
	return slices.DeleteFunc(slices.Clone(p.Cases), func(c telemetry.Case) bool { return !c.Doubted })
}

// Examined says in a sentence for each finding what came of asking the seat about its cases.
func (p Package) Examined() string {
	var parts []string
	for _, x := range p.Examinations {
		var all, asked, struck int
		for _, c := range p.Cases {
			if c.Finding == x.Finding {
				all, asked, struck = all+1, asked+one(c.Belief != nil), struck+one(c.Doubted)
			}
		}
		text := fmt.Sprintf("The seat read %d of the %s of %s among %s", asked, count(all, "case"), x.Finding, count(len(x.Decoys), "decoy"))
		if x.Void != "" {
			parts = append(parts, text+". Its answers count for nothing: "+x.Void+".")
		} else {
			parts = append(parts, fmt.Sprintf("%s, and doubted %d.", text, struck))
		}
	}
	return strings.Join(parts, " ")
}

func one(counts bool) int {
	if counts {
		return 1
	}
	return 0
}

// Narrowed reports whether the answer to the seat changed what the package checks or means.
// A sentence that an earlier version added from stock did neither.
func (p Package) Narrowed() bool {
	return p.Before != "" && p.Disposition != Drop && (p.Answer == nil || p.Answer.Text != "")
}

// TooFewCases is why a package is dropped with no vote, when that is the seat's doing.
const TooFewCases = "too few of its cases are left."

// Displaced reports whether the seat's doubts left the package too few cases.
func (p Package) Displaced() bool { return p.Unvoted == TooFewCases }

// Changed reports whether the seat changed the package: cases were struck, it was narrowed, or its outcome moved.
func (p Package) Changed() bool { return len(p.Struck()) > 0 || p.Narrowed() || p.Swayed() }

// Overruling says who overruled whom, where the outcome is not what the strategist's answer asked for.
func (p Package) Overruling() string {
	if p.Answer == nil || p.Vote == nil {
		return ""
	}
	wanted := map[Response]Disposition{Amend: Adopt, Rebut: Adopt, Postpone: Defer, Withdraw: Drop}[p.Answer.Response]
	if wanted == p.Disposition {
		return ""
	}
	return fmt.Sprintf("The members overruled the strategist, who would %s it, and voted to %s it.", wanted, p.Disposition)
}

// voted gives the vote on the package, how it differs from that before the dissent, and who overruled whom.
func (p Package) voted() string {
	text := p.Vote.String()
	switch {
	case p.Vote.Carried:
		text += ". The dissent gave no cause to vote again"
	case p.Control != nil && p.Control.String() == text:
		text += ", as before the dissent"
	case p.Control != nil:
		text += ". Before dissent: " + p.Control.String()
	}
	return strings.TrimSpace(text + ". " + p.Overruling())
}

// Spell puts checks into words.
func Spell(checks []telemetry.Check) string {
	sentences := make([]string, len(checks))
	for i, check := range checks {
		sentences[i] = check.String()
	}
	return strings.Join(sentences, " ")
}

// Effect says what the seat changed, and no more.
func (r Run) Effect() string {
	if len(r.Packages) == 0 || r.Protocol != Assembly {
		return ""
	}
	var narrowed, moved []int
	struck := 0
	for _, p := range r.Packages {
		struck += len(p.Struck())
		if p.Narrowed() {
			narrowed = append(narrowed, p.Number)
		}
		if p.Swayed() || p.Displaced() {
			moved = append(moved, p.Number)
		}
	}
	var deeds []string
	for _, deed := range []struct {
		done bool
		text string
	}{{struck > 0, "doubted " + count(struck, "case")}, {narrowed != nil, "narrowed " + numbered(narrowed)}, {moved != nil, "moved the outcome of " + numbered(moved)}} {
		if deed.done {
			deeds = append(deeds, deed.text)
		}
	}
	var text string
	if len(deeds) > 0 {
		text = "It " + strings.Join(deeds, ", and ") + ". "
	} else if r.SeatEffect.Measured {
		text = "It changed no case, no check and no outcome."
	}
	if !r.SeatEffect.Measured {
		text += "The playbook stood in for the members, and no vote was held."
	}
	return strings.TrimSpace(text)
}
