package detect

import (
	"cmp"
	"fmt"
	"slices"

	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
	"dissonance/telemetry/internal/redact"
)

// revertWars finds changes that were reverted again and again.
func revertWars() Detector {
	return Detector{
		Kind: "revert-war", MinCases: 3, Cost: costOfRevert, Reads: Commits, Work: history.Commits, Pooled: true,
		Cases: revertChains, Find: findWars,
	}
}

// revertChains files each revert under the change that it goes back to. A chain belongs whole to the window of its last revert.
func revertChains(h *history.History, w history.Window) (cases []Case) {
	chains := map[string][]*history.Commit{}
	for _, revert := range h.Log.Reverts {
		change, _ := revert.Origin()
		key := cmp.Or(history.ChangeKey(change.Title()), change.ID) // by subject, so that a change which lands again stays the same change
		chains[key] = append(chains[key], revert)
	}
	for _, key := range count.Keys(chains) {
		chain := chains[key]
		if !w.Contains(count.Last(chain).Time) {
			continue
		}
		change, _ := count.Last(chain).Origin()
		for _, revert := range chain {
			cases = append(cases, commitCase(cmp.Or(redact.Clip(history.WithoutPulls(change.Title()), 100), change.Label()), revert))
		}
		cases[len(cases)-1].Companions = 1 // the change itself
	}
	return cases
}

func findWars(s *Survey) (findings []Finding) {
	for _, subject := range count.Keys(s.Now) {
		findings = append(findings, describeWar(s.finding(subject, "reverts of a change that goes back and forth")))
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return b.Count - a.Count })
	return findings
}

func describeWar(f Finding) Finding {
	chain := commitsOf(f.Cases)
	change, in := count.Last(chain).Origin()
	f.Summary = fmt.Sprintf("One change was reverted back and forth: %s in %s over \"%s\" (%s).",
		count.Of(len(chain), "revert"), count.Span(count.Last(chain).Time.Sub(chain[0].Time)), f.Subject, change.Name())
	if change.Kind != history.Revert {
		f.Summary += " It ended up " + map[bool]string{true: "in", false: "out"}[in] + "."
	}
	f.Cause = bestReason(chain)
	for _, revert := range chain {
		text := revert.Title()
		if _, in := revert.Origin(); change.Kind != history.Revert {
			text = fmt.Sprintf("%s UTC: %s %s", revert.Time.Format("Jan 2 15:04"), map[bool]string{true: "restored", false: "reverted"}[in], change.Name())
		}
		if reason := bestReason([]*history.Commit{revert}); reason != nil && reason.Text != f.Cause.Text {
			text += ": " + reason.Text
		}
		f.Examples = append(f.Examples, example(&revert.Event, text))
	}
	return f
}
