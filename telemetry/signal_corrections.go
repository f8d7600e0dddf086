package telemetry

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// corrections gathers the times that a person stopped an agent. Calls that were rejected together are one.
func (c *Census) corrections() []Signal {
	var cases []Event
	earlier, batches := 0, map[string]int{}
	for _, e := range c.rejections {
		if i, seen := batches[e.Batch]; seen && e.Batch != "" {
			if i >= 0 && cases[i].Detail == "" {
				cases[i].Detail = e.Detail
			}
		} else if c.window.Contains(e.Time) {
			batches[e.Batch], cases = len(cases), append(cases, e)
		} else {
			batches[e.Batch], earlier = -1, earlier+1
		}
	}
	if len(cases) < c.minCases(Correction) {
		return nil
	}
	s := newSignal(Correction, "", "tool calls that a person rejected", cases)
	s.Earlier = c.perWindow(earlier, operationsIn)
	tools, said := map[string]int{}, map[string]int{}
	for _, e := range cases {
		tools[e.Subject]++
		said[strings.ToLower(e.Detail)]++
	}
	if len(tools) == 1 {
		s.Tool = cases[0].Subject
	}
	s.Summary = fmt.Sprintf("A person rejected an agent's tool call %s%s, and said why %s.",
		plural(s.Count, "time"), c.before(s.Earlier), plural(s.Count-said[""], "time"))
	s.Latest = last(cases).example(rejectionText(last(cases)))
	// What was said most often tells most, and a short instruction more than a long one.
	said[""] = 0
	slices.SortStableFunc(cases, func(a, b Event) int {
		return cmp.Or(said[strings.ToLower(b.Detail)]-said[strings.ToLower(a.Detail)], instructs(b)-instructs(a), len(a.Detail)-len(b.Detail))
	})
	for _, e := range slices.CompactFunc(cases, func(a, b Event) bool { return strings.EqualFold(rejectionText(a), rejectionText(b)) }) {
		s.Examples = append(s.Examples, e.example(rejectionText(e)))
	}
	if best := cases[0]; best.Detail != "" {
		s.Cause = new(best.example(best.Detail))
		if said[strings.ToLower(best.Detail)] == 1 {
			s.Against = []Example{best.example("no feedback was given twice in the same words")}
		}
	}
	return []Signal{s}
}

// instructs is 1 for feedback that reads as a rule, such as "use pnpm", and otherwise 0.
func instructs(e Event) int {
	for word := range strings.FieldsSeq(strings.ToLower(e.Detail)) {
		if slices.Contains([]string{"use", "don't", "dont", "never", "always", "instead", "stop", "must"}, word) {
			return 1
		}
	}
	return 0
}

func rejectionText(e Event) string {
	if e.Detail == "" {
		return cmp.Or(e.Subject, "A call") + " rejected, with no reason given"
	}
	return cmp.Or(e.Subject, "A call") + " rejected: " + e.Detail
}
