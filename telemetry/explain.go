package telemetry

import (
	"slices"
	"strings"

	"dissonance/configs"
	"dissonance/selector"
)

// An Explanation is the events behind a figure or a signal, in order of time.
type Explanation struct {
	ID      string `json:"id"`
	Summary string `json:"summary,omitempty"`
	// Total is the number of such events. Events may hold only the latest of them.
	Total  int     `json:"total"`
	Events []Event `json:"events"`
}

// A Selection says which events are behind a figure or a signal:
// those of the window that Match, where it is set, or else those with the IDs.
type Selection struct {
	Summary string
	Match   func(Event) bool
	IDs     []string
}

func (c *Census) note(figure string, events ...Event) {
	for _, e := range events {
		c.behind[figure] = append(c.behind[figure], e.ID)
	}
}

// Explain selects the events behind a signal, a figure, an agent, a model or a lineage of r, which the census made.
// A figure goes by its name in the JSON form, with or without its group: "operations.errors" or "errors".
func (c *Census) Explain(r Retrospective, id string) (Selection, error) {
	name := strings.ToLower(strings.TrimSpace(id))
	for _, s := range r.Signals {
		if slices.ContainsFunc([]string{s.ID, string(s.Kind), string(s.Kind) + ":" + s.Subject}, func(n string) bool { return strings.EqualFold(n, name) }) {
			return c.explainSignal(s), nil
		}
	}
	figure := strings.TrimSuffix(name, ".total")
	figure = figure[strings.LastIndexByte(figure, '.')+1:]
	switch figure {
	case "median_latency_seconds":
		return Selection{IDs: c.behind["resolved"]}, nil
	case "restores", "resolved", "repeated", "converged", "suspect", "stuck", "oscillating", "open":
		return Selection{IDs: c.behind[figure]}, nil
	}
	if match := c.figureMatch(figure); match != nil {
		return Selection{Match: match}, nil
	}
	named := func(other string) bool { return strings.EqualFold(other, name) }
	switch {
	case slices.ContainsFunc(r.Agents, func(a Agent) bool { return named(a.Name) }):
		return Selection{Match: func(e Event) bool { return e.Kind.Counts() && named(c.agentName(e.Agent, e.Author)) }}, nil
	case slices.ContainsFunc(r.Models, func(m ModelUse) bool { return named(m.Name) }):
		return Selection{Match: func(e Event) bool { return slices.ContainsFunc(strings.Split(e.Model, ModelSeparator), named) }}, nil
	case slices.ContainsFunc(r.Lineages, func(l LineageShare) bool { return named(l.Name) }):
		return Selection{Match: c.ofLineage(name)}, nil
	case slices.ContainsFunc(r.Coverage, func(source Coverage) bool { return named(source.Source) }):
		return Selection{Match: func(e Event) bool { return e.Kind.Counts() && named(e.Source) }}, nil
	}
	return Selection{}, configs.Invalidf("this window has nothing called %q; name one of its %s, an agent, a model, a lineage, or a figure: "+
		"commits, reverts, restores, operations, errors, rejections, verdicts, blocks, passes, tasks, repeated, deliberations, skipped",
		id, plural(len(r.Signals), "signal"))
}

func (c *Census) figureMatch(figure string) func(Event) bool {
	is := func(kind Kind, outcomes ...Outcome) func(Event) bool {
		return func(e Event) bool { return e.Kind == kind && (outcomes == nil || slices.Contains(outcomes, e.Outcome)) }
	}
	committed := func(e Event) bool { return e.Kind == Commit || e.Kind == Revert }
	return map[string]func(Event) bool{
		"events":  func(e Event) bool { return e.Kind.Counts() },
		"commits": committed, "reverts": is(Revert), "turns": is(Turn), "skipped": is(Skipped),
		"by_agents":  func(e Event) bool { return committed(e) && c.agentName(e.Agent, e.Author)+e.Model != "" },
		"operations": is(Operation), "errors": is(Operation, Failed), "rejections": is(Operation, Rejected),
		"verdicts": is(Verdict), "unknown": is(Verdict, Unknown, ""),
		"block": is(Verdict, Block), "blocks": is(Verdict, Block), "pass": is(Verdict, Pass), "passes": is(Verdict, Pass),
		"tasks":         func(e Event) bool { return e.Kind.Counts() && e.Task != "" },
		"with_verdict":  func(e Event) bool { return e.Kind == Verdict && e.Task != "" },
		"deliberations": func(e Event) bool { return e.Kind == Deliberation || c.callsForDeliberation(e) },
		"lineages":      c.ofLineage(""), "lineage_known": c.ofLineage(""),
	}[figure]
}

// ofLineage matches the events of a lineage, or of any that is known if it is empty.
func (c *Census) ofLineage(lineage string) func(Event) bool {
	decided := map[string]bool{}
	return func(e Event) bool {
		if _, known := decided[e.Model]; !known {
			decided[e.Model] = slices.ContainsFunc(strings.Split(e.Model, ModelSeparator), func(model string) bool {
				lineages := selector.Resolve(model, c.settings.Lineages).Lineages
				return lineage == "" && len(lineages) > 0 || slices.Contains(lineages, lineage)
			})
		}
		return decided[e.Model]
	}
}

func (c *Census) explainSignal(s Signal) Selection {
	selection := Selection{Summary: s.Summary, IDs: s.Events}
	switch s.Kind {
	case RecurringError:
		selection.Match = func(e Event) bool { return e.Kind == Operation && e.Outcome == Failed && classOf(e) == s.Subject }
	case Correction:
		selection.Match = c.figureMatch("rejections")
	case Overload:
		selection.Match = func(e Event) bool { return e.Kind == Operation && c.agentName(e.Agent, e.Author) == s.Subject }
	case SingleLineage:
		selection.Match = c.ofLineage(s.Subject)
	case NoDeliberation: // the work that went on without any
		selection.Match = func(e Event) bool { return e.Kind == Operation || e.Kind == Verdict }
	default:
		if ids := c.behind[string(s.Kind)+s.Subject]; ids != nil {
			selection.IDs = ids
		}
	}
	return selection
}
