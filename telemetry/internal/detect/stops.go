package detect

import (
	"slices"

	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/history"
)

// Stops counts what some checks would have stopped. It finds nothing, and measures a package that no other detector stands behind.
func Stops(subject string, checks []check.Check) Detector {
	d := Detector{MinCases: 1, Work: history.Commits}
	if slices.ContainsFunc(checks, check.Check.NeedsConversation) {
		d.Work = history.Steps
	}
	d.Cases = func(h *history.History, w history.Window) (cases []Case) {
		for _, c := range checks {
			for _, o := range h.Evaluator().Occasions(c) {
				if o.Stopped && w.Contains(o.Time) {
					cases = append(cases, Case{Subject: subject, Time: o.Time, Source: sourceOf(h, o), Quote: o.Quote, Conversation: o.Conversation, Step: o.Step})
				}
			}
		}
		return cases
	}
	return d
}

func sourceOf(h *history.History, o check.Occasion) string {
	for _, c := range h.Conversations {
		if c.ID == o.Conversation {
			return c.Source
		}
	}
	return history.Git
}
