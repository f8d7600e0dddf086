package run

import (
	"time"

	"dissonance/telemetry"
)

// Evidence is what was known before any model was called.
type Evidence struct {
	// Hash is the retrospective's. Rules, precedents and their follow-up lie outside it.
	Hash          string                  `json:"hash"`
	Retrospective telemetry.Retrospective `json:"retrospective"`
	Rules         []Rule                  `json:"rules,omitempty"`
	Precedents    []Precedent             `json:"precedents,omitempty"`
	FollowUp      News                    `json:"follow_up,omitempty"`
	Checks        []HeldCheck             `json:"checks,omitempty"`
	// Written has the rules at the window's end that give checks, and those of files that Rules leaves out.
	Written []telemetry.WrittenRule `json:"written,omitempty"`
}

// A HeldCheck is one of the checks that the project had.
type HeldCheck struct {
	ID          string `json:"id"`
	Fingerprint string `json:"fingerprint"`
	// Hindrance says how it only got in the way, if it did. Only then is the check itself kept.
	Hindrance string           `json:"hindrance,omitempty"`
	Check     *telemetry.Check `json:"check,omitempty"`
}

// A Rule is one paragraph or list item of the project's standing instructions.
type Rule struct {
	ID   string `json:"id"` // R1, R2, ...
	File string `json:"file"`
	Line int    `json:"line,omitempty"`
	Text string `json:"text"`
}

// A Precedent is an earlier package that a person decided on.
type Precedent struct {
	ID      string    `json:"id"` // P1, P2, ..., newest first
	Run     string    `json:"run"`
	Package int       `json:"package"`
	Time    time.Time `json:"time"`
	Title   string    `json:"title"`
	Remedy  string    `json:"remedy"`
	Action  Action    `json:"action,omitempty"`
	Domain  string    `json:"domain"`
	Fate    Fate      `json:"fate"`
	// Deferred is set where the assembly had put the package off, left it contested or dropped it
	// on a very small model's votes, so that declining it closed nothing.
	Deferred bool `json:"deferred,omitempty"`
	// OnTrial is set until the review period of a ratified package is over.
	OnTrial bool    `json:"on_trial,omitempty"`
	Reason  string  `json:"reason,omitempty"`
	Outcome Outcome `json:"outcome,omitempty"`
}

// Fate is what a decision did with one package.
type Fate string

// The fates of a package. One is declined when others of its run were ratified.
const (
	FateRatified Fate = "ratified"
	FateRejected Fate = "rejected"
	FateDeclined Fate = "declined"
)

// Signal finds a signal by its id.
func (e *Evidence) Signal(id string) (telemetry.Signal, bool) {
	if e != nil {
		for _, signal := range e.Retrospective.Signals {
			if signal.ID == id {
				return signal, true
			}
		}
	}
	return telemetry.Signal{}, false
}
