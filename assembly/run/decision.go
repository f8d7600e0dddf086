package run

import (
	"slices"
	"time"

	"dissonance/telemetry"
)

// A Decision is a person's word on a run. A run gets one, and it is never edited.
type Decision struct {
	// Verdict is Ratified or Rejected.
	Verdict Status    `json:"verdict"`
	Time    time.Time `json:"time"`
	// By is the user's login name, and Via is how they decided.
	By  string `json:"by"`
	Via string `json:"via"`
	// Hash is that of the text that was decided on.
	Hash           string `json:"hash"`
	Packages       []int  `json:"packages"`
	Declined       []int  `json:"declined"`
	Reason         string `json:"reason,omitempty"`
	AcceptDegraded bool   `json:"accept_degraded,omitempty"`
	// Revised are the ratified packages that the person changed first.
	Revised []Revision `json:"revised,omitempty"`
}

// A Revision is a package's text and checks as a person would have them.
type Revision struct {
	Package int               `json:"package"`
	Change  string            `json:"change"`
	Checks  []telemetry.Check `json:"checks"`
}

// Chosen returns a package as it was decided on, and whether the person changed it. It loses a replay that was of other checks.
func (d Decision) Chosen(p Package) (chosen Package, revised bool) {
	i := slices.IndexFunc(d.Revised, func(r Revision) bool { return r.Package == p.Number })
	if i < 0 {
		return p, false
	}
	if !slices.EqualFunc(p.Checks, d.Revised[i].Checks, func(a, b telemetry.Check) bool { return a.Fingerprint() == b.Fingerprint() }) {
		p.Replay = nil
	}
	p.Change, p.Checks = d.Revised[i].Change, d.Revised[i].Checks
	return p, true
}

// Ratified returns the packages that were, as the person chose them.
func (r Run) Ratified() (packages []Package) {
	for _, p := range r.Packages {
		if r.Decision != nil && r.Decision.FateOf(p.Number) == FateRatified {
			chosen, _ := r.Decision.Chosen(p)
			packages = append(packages, chosen)
		}
	}
	return packages
}

// FateOf says what the decision did with a package.
func (d Decision) FateOf(number int) Fate {
	switch {
	case d.Verdict == Rejected:
		return FateRejected
	case slices.Contains(d.Packages, number):
		return FateRatified
	}
	return FateDeclined
}

// Outcome is how a ratified package turned out.
type Outcome string

// The outcomes.
const (
	Win     Outcome = "win"
	Mixed   Outcome = "mixed"
	Loss    Outcome = "loss"
	Waiting Outcome = "waiting"
)
