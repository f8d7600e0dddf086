package telemetry

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"dissonance/configs"
	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/detect"
	"dissonance/telemetry/internal/history"
)

// An Explanation is the events behind a figure or a signal, in order of time.
type Explanation struct {
	ID      string `json:"id"`
	Summary string `json:"summary,omitempty"`
	// Total is the number of such events. Events may hold only some of them.
	Total  int     `json:"total"`
	Events []Event `json:"events"`
	// TotalCases is the number of a signal's cases. Cases may hold only some of them.
	TotalCases int     `json:"total_cases,omitempty"`
	Cases      []Scene `json:"cases,omitempty"`
	// Skip is how many of the latest events, and of the latest cases, were passed over.
	Skip int `json:"skip,omitempty"`
	// Tasks and Tokens are what all the events come to, for a figure that counts those and not events.
	Tasks  []string `json:"tasks,omitempty"`
	Tokens int64    `json:"tokens,omitempty"`
	// Retrospective is the one that is explained.
	Retrospective Retrospective `json:"-"`
}

// Count is the figure, counted again from its events.
func (x Explanation) Count() int64 { return cmp.Or(int64(len(x.Tasks)), x.Tokens, int64(x.Total)) }

// Counted puts the count into words: "200 events", or "98 tasks, in 677 events".
func (x Explanation) Counted() string {
	events := count.Of(x.Total, "event")
	switch {
	case len(x.Tasks) > 0:
		return count.Of(len(x.Tasks), "task") + ", in " + events
	case x.Tokens > 0:
		return humanize.Comma(x.Tokens) + " tokens, in " + events
	}
	return events
}

// A Selection says which events are behind a figure or a signal:
// those of the window that Match, where it is set, or else those with the IDs.
type Selection struct {
	Summary string
	Match   func(Event) bool
	IDs     []string
	// Cases are those of a signal.
	Cases []Scene
	// Back is how many windows earlier the events are.
	Back int
	// OfTasks is set where the figure counts the events' tasks, and Tokens where it adds up their tokens.
	OfTasks bool
	Tokens  func(Event) int64
}

// Explain selects the events behind a signal, a figure, an agent, a model or a lineage of r, which the census made.
//
// A figure goes by its name in the JSON form, with or without its group: "operations.errors" or "errors".
// After a comma it may be narrowed to an agent, a model, a lineage, a source or a day: "errors,agent=builder".
func (c *Census) Explain(r Retrospective, id string) (Selection, error) {
	name := strings.ToLower(strings.TrimSpace(id))
	for i, s := range count.First(r.Signals, len(c.findings)) {
		if slices.ContainsFunc([]string{s.ID, string(s.Kind), string(s.Kind) + ":" + s.Subject}, func(n string) bool { return strings.EqualFold(n, name) }) {
			return c.explainFinding(c.findings[i]), nil
		}
	}
	owners := r.ownersOf(name)
	if q := parseQuery(id); q.figure != "" && (q.figure == name || len(owners) == 0) {
		if selection, known := c.explainFigure(q.figure); known {
			selection.Summary = alsoNames(id, owners)
			return c.narrow(selection, q)
		}
	}
	if len(owners) > 0 {
		selection, _ := c.explainFigure(owners[0].figure)
		selection.Summary = alsoNames(id, owners[1:])
		return c.narrow(selection, owners[0])
	}
	return Selection{}, configs.Invalidf("this window has nothing called %q; name one of its %s, an agent, a model, a lineage, or a figure: "+
		"commits, reverts, restores, operations, errors, rejections, verdicts, blocks, passes, tasks, repeated, deliberations, skipped",
		id, count.Of(len(r.Signals), "signal"))
}

func (c *Census) explainFigure(figure string) (selection Selection, known bool) {
	switch figure {
	case "resolved", "median_latency_seconds":
		return c.explainReverts(func(k *history.Commit) bool { return k.Target != nil }), true
	case "restores":
		return c.explainReverts((*history.Commit).Restores), true
	case "reverted":
		return c.explainReverted(""), true
	case "repeated", "converged", "suspect", "stuck", "oscillating", "open":
		return c.explainTasks(figure), true
	case "tasks":
		return Selection{OfTasks: true, Match: func(e Event) bool { return e.Kind.Counts() && e.Task != "" }}, true
	case "with_verdict":
		return Selection{OfTasks: true, Match: func(e Event) bool { return e.Kind == Verdict && e.Task != "" }}, true
	case "input_tokens":
		return explainTokens(func(e Event) int64 { return e.InputTokens }), true
	case "output_tokens":
		return explainTokens(func(e Event) int64 { return e.OutputTokens }), true
	}
	match := c.figureMatch(figure)
	return Selection{Match: match}, match != nil
}

func (c *Census) figureMatch(figure string) func(Event) bool {
	is := func(kind Kind, outcomes ...Outcome) func(Event) bool {
		return func(e Event) bool { return e.Kind == kind && (outcomes == nil || slices.Contains(outcomes, e.Outcome)) }
	}
	committed := func(e Event) bool { return e.Kind == Commit || e.Kind == Revert }
	decided, traced := is(Verdict, Block, Pass), c.ofLineage("")
	known := func(e Event) bool { return e.Kind.Counts() && traced(e) }
	return map[string]func(Event) bool{
		"events":   func(e Event) bool { return e.Kind.Counts() },
		"coverage": func(e Event) bool { return e.Kind.Counts() || e.Kind == CIRun },
		"commits":  committed, "reverts": is(Revert), "turns": is(Turn), "skipped": is(Skipped),
		"by_agents":  func(e Event) bool { return committed(e) && c.credited(e) != "" },
		"operations": is(Operation), "errors": is(Operation, Failed), "rejections": is(Operation, Rejected),
		"verdicts": is(Verdict), "blocks_and_passes": decided, "unknown": func(e Event) bool { return e.Kind == Verdict && !decided(e) },
		"block": is(Verdict, Block), "blocks": is(Verdict, Block), "pass": is(Verdict, Pass), "passes": is(Verdict, Pass),
		"deliberations": c.deliberates,
		"lineages":      known, "lineage_known": known,
	}[figure]
}

func explainTokens(tokens func(Event) int64) Selection {
	return Selection{Tokens: tokens, Match: func(e Event) bool { return e.Kind.Counts() && tokens(e) != 0 }}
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

// explainReverted selects the commits that were reverted in the window: one agent's, or any agent's.
func (c *Census) explainReverted(agent string) (selection Selection) {
	for _, revert := range c.reverts() {
		if whose := revertedAgent(revert); whose != "" && (agent == "" || whose == agent) {
			selection.IDs = append(selection.IDs, revert.Target.ID)
		}
	}
	return selection
}

func (c *Census) explainTasks(class string) Selection {
	selection := Selection{OfTasks: true}
	for _, t := range c.history.TasksIn(history.Window(c.window)) {
		for _, verdict := range t.Verdicts() {
			if class == "repeated" || class == string(t.Class) {
				selection.IDs = append(selection.IDs, verdict.ID)
			}
		}
	}
	return selection
}
