package detect

import (
	"cmp"
	"fmt"
	"slices"

	"dissonance/telemetry/internal/check/shell"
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
		f := describeWar(s.finding(subject, "reverts of a change that goes back and forth"))
		f.Cures = []Cure{askBeforeUndoing(s, commitsOf(f.Cases))}
		findings = append(findings, f)
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return b.Count - a.Count })
	return findings
}

func askBeforeUndoing(s *Survey, chain []*history.Commit) Cure {
	change, _ := count.Last(chain).Origin()
	rule := fmt.Sprintf("Never revert a revert, or land a reverted change again, without a person's written go-ahead on the pull request. %s went back and forth in %s.",
		change.Name(), count.Of(len(chain), "revert"))
	files := s.existing(commonFiles(s.History, chain, 2, history.Source, history.CI))
	if search, whole := shell.Join(append([]string{"git", "log", "-i", "--grep=revert", "--"}, files...)...); whole && len(files) > 0 {
		rule += " Before you touch its files, read why with `" + search + "`."
	}
	return Cure{
		Name: "one-revert", Action: AddRule, Title: "A person decides before a revert is undone", Text: rule,
		Weakness: Weakness{
			"symptom not cause", "The rule stops the back and forth, but not the disagreement or the early merge that set it off.",
			"Read " + chain[0].Label() + " and the reverts after it, and see who merged first, and whether they were entitled to.",
		},
	}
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
