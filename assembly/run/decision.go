package run

import (
	"slices"
	"time"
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
