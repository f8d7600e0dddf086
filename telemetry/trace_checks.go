package telemetry

import (
	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/detect"
)

// Adherence is how often a change's checks were broken: in the peak and the windows before it, and in the review period.
type Adherence struct {
	Before Share `json:"before"`
	After  Share `json:"after"`
}

// A Share counts the moments at which checks had something to judge, and those that broke one. A call that the guard refused is neither.
type Share struct {
	Occasions int `json:"occasions"`
	Broken    int `json:"broken"`
}

// Rate is the broken part of the occasions.
func (s Share) Rate() float64 { return float64(s.Broken) / float64(max(1, s.Occasions)) }

// readsOf is the parts of a history that checks are judged on.
func readsOf(checks []Check) (reads detect.Reads) {
	for _, c := range checks {
		if c.NeedsConversation() {
			reads |= detect.Conversations | detect.States
		}
		if c.Kind != check.RunBefore && c.Kind != check.NeverRun {
			reads |= detect.Commits | detect.Patches
		}
	}
	return reads
}

func (t *Trace) adherence() *Adherence {
	if len(t.probe.Checks) == 0 {
		return nil
	}
	replay := func(w Window) Replay { return t.history.Evaluator().Replay(t.probe.Checks, w.Since, w.Until, nil) }
	before, after := replay(t.probe.Peak), replay(t.probe.Review).Windows[check.EarlierWindows]
	if before.Occasions+after.Occasions == 0 { // as where the conversations are on other people's machines
		return nil
	}
	return &Adherence{Share{before.Occasions, before.Stops}, Share{after.Occasions, after.Stops}}
}
