package telemetry

import (
	"cmp"
	"slices"
	"time"

	"dissonance/configs"
	"dissonance/telemetry/internal/detect"
	"dissonance/telemetry/internal/history"
)

// Called is what a person says of a case.
type Called string

// A case is right if it shows its finding's trouble. Unmarked takes a mark back.
const (
	Right    Called = "right"
	Wrong    Called = "wrong"
	Unmarked Called = ""
)

// A CaseKey names one case of one finding in a project, whatever the run or the window.
type CaseKey = history.CaseKey

// ID is the hash of the case's commit, or else the id of its step or event.
func (c Case) ID() string { return cmp.Or(c.Commit, c.Step, c.Event) }

// KeyOf names one of the signal's cases.
func (s Signal) KeyOf(c Case) CaseKey {
	return CaseKey{Kind: string(s.Kind), Subject: s.Subject, ID: c.ID()}
}

// A Mark is a person's word on a case. It holds no quotation.
type Mark struct {
	CaseKey
	Conversation string
	// Happened is the time of the case, and Time that of the mark.
	Happened, Time time.Time
	Called         Called
	// Seat is the model that sat, and Belief its belief in the case, if it was asked.
	Seat   string
	Belief *float64
	// Counted is set where its answers on that finding counted, and Doubted where this one struck the case.
	Doubted, Counted bool
}

// Fewest is how many cases a finding of the kind needs, and how many of them these are. Where cases
// are read from conversations, those of one conversation count once.
func (k SignalKind) Fewest(cases []Case, settings configs.Signals) (needed, have int) {
	d, known := detect.Named(string(k))
	if !known { // a finding that a member brought
		d = detect.Detector{MinCases: 3, Reads: detect.Conversations}
	}
	seen := map[string]bool{}
	for _, c := range cases {
		if d.Reads.Any(detect.Conversations) && c.Conversation != "" {
			seen[c.Conversation] = true
		} else {
			seen[c.ID()] = true
		}
	}
	return d.Min(settings), len(seen)
}

// SceneOf puts a case among its steps, if the material has them.
func SceneOf(c Case, material Material) Scene {
	for _, talk := range material.Conversations {
		if at := slices.IndexFunc(talk.Steps, func(step Step) bool { return step.ID == c.Step }); at >= 0 {
			return Scene{c, around(talk.Steps, at)}
		}
	}
	return Scene{Case: c}
}
