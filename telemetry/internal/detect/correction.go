package detect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
)

// corrections finds the times that a person stopped an agent. What they keep saying then is for other detectors to cure.
func corrections() Detector {
	return Detector{
		Kind: "correction", MinCases: 2, Cost: costOfInterruption, Reads: Rejections, Work: history.Operations,
		Cases: rejectedCalls, Find: findCorrections,
	}
}

// steering reports whether a tool only puts a plan or a question to the person. To turn one down corrects no mistake.
func steering(tool string) bool {
	return slices.Contains([]string{"exitplanmode", "enterplanmode", "askuserquestion", "askuser", "requestuserinput", "updateplan"},
		strings.ReplaceAll(strings.ToLower(tool), "_", ""))
}

// rejectedCalls makes one case of calls that were rejected together. Its quotation is what the person said, if they did.
func rejectedCalls(h *history.History, w history.Window) (cases []Case) {
	batches := map[string]int{}
	for _, e := range h.Rejections {
		i, seen := batches[e.Batch]
		switch {
		case !w.Contains(e.Time) || steering(e.Subject):
		case seen && e.Batch != "":
			cases[i].Quote, cases[i].Events = cmp.Or(cases[i].Quote, e.Detail), append(cases[i].Events, e)
		default:
			batches[e.Batch], cases = len(cases), append(cases, eventCase("", e, e.Detail))
		}
	}
	return cases
}

func findCorrections(s *Survey) []Finding {
	if len(s.Now[""]) < s.Min {
		return nil
	}
	f := s.finding("", "tool calls that a person rejected")
	f.Cost = costWithoutCure(costOfInterruption, f.Cases)
	tools, said := map[string]int{}, map[string]int{}
	for _, c := range f.Cases {
		tools[c.Events[0].Subject]++
		said[strings.ToLower(c.Quote)]++
	}
	if len(tools) == 1 {
		f.Tool = f.Cases[0].Events[0].Subject
	}
	f.Summary = fmt.Sprintf("A person rejected an agent's tool call %s%s, and said why %s.",
		count.Of(f.Count, "time"), s.before(f.Earlier), count.Of(f.Count-said[""], "time"))
	f.Latest = count.Last(f.Cases).example(rejectionText(count.Last(f.Cases)))
	// What was said most often tells most, and a short instruction more than a long one.
	said[""] = 0
	telling := slices.SortedStableFunc(slices.Values(f.Cases), func(a, b Case) int {
		return cmp.Or(said[strings.ToLower(b.Quote)]-said[strings.ToLower(a.Quote)], instructs(b)-instructs(a), len(a.Quote)-len(b.Quote))
	})
	for _, c := range slices.CompactFunc(telling, func(a, b Case) bool { return strings.EqualFold(rejectionText(a), rejectionText(b)) }) {
		f.Examples = append(f.Examples, c.example(rejectionText(c)))
	}
	if best := telling[0]; best.Quote != "" {
		f.Cause = new(best.example(best.Quote))
		if said[strings.ToLower(best.Quote)] == 1 {
			f.Against = []Example{best.example("no feedback was given twice in the same words")}
		}
	}
	return []Finding{f}
}

// instructs is 1 for feedback that reads as a rule, such as "use pnpm", and otherwise 0.
func instructs(c Case) int {
	for word := range strings.FieldsSeq(strings.ToLower(c.Quote)) {
		if slices.Contains([]string{"use", "don't", "dont", "never", "always", "instead", "stop", "must"}, word) {
			return 1
		}
	}
	return 0
}

func rejectionText(c Case) string {
	tool := cmp.Or(c.Events[0].Subject, "A call")
	if c.Quote == "" {
		return tool + " rejected, with no reason given"
	}
	return tool + " rejected: " + c.Quote
}
