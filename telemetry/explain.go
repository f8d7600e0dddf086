package telemetry

import (
	"slices"
	"strings"

	"dissonance/configs"
	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/detect"
	"dissonance/telemetry/internal/history"
)

// An Explanation is the events behind a figure or a signal, in order of time.
type Explanation struct {
	ID      string `json:"id"`
	Summary string `json:"summary,omitempty"`
	// Total is the number of such events. Events may hold only the latest of them.
	Total  int     `json:"total"`
	Events []Event `json:"events"`
	// TotalCases is the number of a signal's cases. Cases may hold only the latest of them.
	TotalCases int     `json:"total_cases,omitempty"`
	Cases      []Scene `json:"cases,omitempty"`
}

// A Selection says which events are behind a figure or a signal:
// those of the window that Match, where it is set, or else those with the IDs.
type Selection struct {
	Summary string
	Match   func(Event) bool
	IDs     []string
	// Cases are those of a signal.
	Cases []Scene
}

// Explain selects the events behind a signal, a figure, an agent, a model or a lineage of r, which the census made.
// A figure goes by its name in the JSON form, with or without its group: "operations.errors" or "errors".
func (c *Census) Explain(r Retrospective, id string) (Selection, error) {
	name := strings.ToLower(strings.TrimSpace(id))
	for i, s := range count.First(r.Signals, len(c.findings)) {
		if slices.ContainsFunc([]string{s.ID, string(s.Kind), string(s.Kind) + ":" + s.Subject}, func(n string) bool { return strings.EqualFold(n, name) }) {
			return c.explainFinding(c.findings[i]), nil
		}
	}
	figure := strings.TrimSuffix(name, ".total")
	figure = figure[strings.LastIndexByte(figure, '.')+1:]
	switch figure {
	case "resolved", "median_latency_seconds":
		return c.explainReverts(func(k *history.Commit) bool { return k.Target != nil }), nil
	case "restores":
		return c.explainReverts((*history.Commit).Restores), nil
	case "repeated", "converged", "suspect", "stuck", "oscillating", "open":
		return c.explainTasks(figure), nil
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
		return Selection{Match: func(e Event) bool { return (e.Kind.Counts() || e.Kind == CIRun) && named(e.Source) }}, nil
	}
	return Selection{}, configs.Invalidf("this window has nothing called %q; name one of its %s, an agent, a model, a lineage, or a figure: "+
		"commits, reverts, restores, operations, errors, rejections, verdicts, blocks, passes, tasks, repeated, deliberations, skipped",
		id, count.Of(len(r.Signals), "signal"))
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
		"deliberations": c.deliberates,
		"lineages":      c.ofLineage(""), "lineage_known": c.ofLineage(""),
	}[figure]
}

func (c *Census) ofLineage(lineage string) func(Event) bool {
	return c.matching(c.history.OfLineage(lineage))
}

func (c *Census) matching(match func(history.Event) bool) func(Event) bool {
	return func(e Event) bool { return match(c.read(e)) }
}

func (c *Census) explainFinding(f detect.Finding) Selection {
	selection := Selection{Summary: f.Summary, Cases: c.scenes(f.Cases)}
	if f.Behind != nil {
		selection.Match = c.matching(f.Behind)
	}
	for _, found := range f.Cases {
		for _, e := range found.Events {
			selection.IDs = append(selection.IDs, e.ID)
		}
		if len(found.Events) == 0 { // a tool call's step has its event's id
			selection.IDs = append(selection.IDs, found.Step)
		}
	}
	return selection
}

func (c *Census) explainReverts(picks func(*history.Commit) bool) (selection Selection) {
	for _, revert := range c.reverts() {
		if picks(revert) {
			selection.IDs = append(selection.IDs, revert.ID)
		}
	}
	return selection
}

func (c *Census) explainTasks(class string) (selection Selection) {
	for _, t := range c.history.TasksIn(history.Window(c.window)) {
		for _, verdict := range t.Verdicts() {
			if class == "repeated" || class == string(t.Class) {
				selection.IDs = append(selection.IDs, verdict.ID)
			}
		}
	}
	return selection
}
