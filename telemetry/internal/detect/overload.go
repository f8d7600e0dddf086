package detect

import (
	"fmt"
	"math"

	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
	"dissonance/telemetry/internal/redact"
)

// overload finds one agent doing most of a team's operations.
func overload() Detector {
	return Detector{Kind: "overload", MinCases: 50, Cost: 0.14, Work: history.Operations, Level: shareOfWork, Find: findOverload}
}

func agentOf(bucket history.Bucket) string { return bucket.Agent }

// shareOfWork is a percentage, weighted by length so that the parts of a period add up as counts do.
func shareOfWork(h *history.History, agent string, w, usual history.Window) (percent, work int) {
	work = h.Total(w, history.Operations)
	weight := float64(w.Length()) / float64(usual.Length())
	return int(math.Round(weight * 100 * float64(h.By(w, history.Operations, agentOf)[agent]) / float64(max(work, 1)))), work
}

func findOverload(s *Survey) []Finding {
	const minTeam = 3
	calls := s.By(s.Window, history.Operations, agentOf)
	team := count.Commonest(calls, len(calls))
	if len(team) < minTeam {
		return nil
	}
	top := team[0]
	percent, all := shareOfWork(s.History, top, s.Window, s.Window)
	harnessed := s.Total(s.Window, func(bucket history.Bucket) bool { return bucket.Agent == top && bucket.Harnessed }) > 0
	if calls[top] < s.Min || harnessed || 2*calls[top] <= all || calls[top] < 2*calls[team[1]] {
		return nil
	}
	earlier := s.totalBefore(func(bucket history.Bucket) bool { return history.Operations(bucket) && bucket.Agent == top })
	f := Finding{
		Subject: top, Count: calls[top], Earlier: s.perWindow(earlier, history.Operations), Agents: []string{top},
		Summary: fmt.Sprintf("%s did %d of %s (%s) in a team of %d.", top, calls[top], count.Of(all, "operation"), count.Percent(float64(calls[top])/float64(all)), len(team)),
		Unit:    "percent of operations done by " + top, Value: percent,
		Behind: func(e history.Event) bool { return e.Kind == history.Operation && e.Agent == top },
	}
	failed := func(bucket history.Bucket) bool {
		return history.Operations(bucket) && bucket.Outcome == history.Failed
	}
	errors := s.By(s.Window, failed, agentOf)
	for _, agent := range count.First(team, maxExamples) {
		text := fmt.Sprintf("%s: %s, %s", agent, count.Of(calls[agent], "operation"), count.Of(errors[agent], "error"))
		f.Examples = append(f.Examples, Example{Ref: agent, Agent: agent, Text: redact.Clip(text, longestExample)})
	}
	if errors[top]*all <= s.Total(s.Window, failed)*calls[top] {
		f.Against = []Example{{Ref: top, Agent: top, Text: "its calls fail no more often than the team's"}}
	}
	f.Cures = []Cure{{
		Name: "split-work", Action: AddRule, Title: "Spread the work of " + top, Keep: 0.7,
		Text: fmt.Sprintf("Before you give %s a task, look at what it already has open. "+
			"Hand any part that does not depend on that work to another agent, and keep %[1]s to one task at a time.", top),
		Weakness: Weakness{
			"faulty instrument", "Operations count calls, not effort. An agent that makes many small edits looks overloaded when it is not.",
			"Compare how long the tasks of " + top + " wait, and how often they are blocked, with those of the others.",
		},
	}}
	return []Finding{f}
}
