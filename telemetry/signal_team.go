package telemetry

import (
	"fmt"
	"slices"

	"dissonance/selector"
)

// minorShare is the share under which a lineage is too small to count as a second one.
const minorShare = 0.05

// overload finds one agent doing most of a team's operations.
func (c *Census) overload(r Retrospective) []Signal {
	const minTeam = 3
	team := slices.DeleteFunc(slices.Clone(r.Agents), func(a Agent) bool { return a.Operations == 0 })
	slices.SortStableFunc(team, func(a, b Agent) int { return b.Operations - a.Operations })
	if len(team) < minTeam || team[0].Operations < c.minCases(Overload) || c.harnessed[team[0].Name] {
		return nil
	}
	top := team[0]
	share := func(a Agent) float64 { return float64(a.Operations) / float64(r.Operations.Total) }
	if share(top) <= 0.5 || top.Operations < 2*team[1].Operations {
		return nil
	}
	earlier := 0
	for _, p := range c.periods[1:] {
		if agent := p.agents[top.Name]; agent != nil {
			earlier += agent.Operations
		}
	}
	s := Signal{
		Kind: Overload, Subject: top.Name, Count: top.Operations, Earlier: c.perWindow(earlier, operationsIn), Agents: []string{top.Name},
		Summary: fmt.Sprintf("%s did %d of %s (%s) in a team of %d.", top.Name, top.Operations, plural(r.Operations.Total, "operation"), percent(share(top)), len(team)),
		Metric:  Metric{Name: "percent of operations done by " + top.Name, Value: int(100*share(top) + 0.5)},
	}
	for _, a := range first(team, maxExamples) {
		text := fmt.Sprintf("%s: %s, %s", a.Name, plural(a.Operations, "operation"), plural(a.Errors, "error"))
		s.Examples = append(s.Examples, Example{Ref: a.Name, Agent: a.Name, Text: clip(text, maxName)})
	}
	if top.Errors*r.Operations.Total <= r.Operations.Errors*top.Operations {
		s.Against = []Example{{Ref: top.Name, Agent: top.Name, Text: "its calls fail no more often than the team's"}}
	}
	return []Signal{s}
}

func (c *Census) singleLineage(r Retrospective) []Signal {
	if r.LineageKnown < c.minCases(SingleLineage) || r.Lineages[0].Share <= 1-minorShare {
		return nil
	}
	top := r.Lineages[0]
	earlier := 0
	for i := range EarlierWindows {
		inside, _ := c.periods[i+1].within(top.Name, c.settings.Lineages)
		earlier += inside
	}
	inside, outside := c.periods[0].within(top.Name, c.settings.Lineages)
	s := Signal{
		Kind: SingleLineage, Subject: top.Name, Count: inside, Earlier: c.perWindow(earlier, func(p *period) int { return len(p.models) }),
		Summary: fmt.Sprintf("%d of the %s with a known model came from one lineage, %s.", inside, plural(r.LineageKnown, "event"), selector.Title(top.Name)),
		Metric:  Metric{Name: "events from another lineage than " + selector.Title(top.Name), Value: outside, Rises: true},
	}
	for _, model := range first(r.Models, maxExamples) {
		s.Examples = append(s.Examples, Example{Ref: model.Name, Text: clip(model.Name+": "+plural(model.Events, "event"), maxName)})
	}
	if unknown := r.Events - r.LineageKnown; 10*unknown >= r.Events {
		s.Against = []Example{{Ref: "lineages", Text: fmt.Sprintf("%d of %d events name no known model", unknown, r.Events)}}
	}
	return []Signal{s}
}

// within splits the events of known lineage into those of one lineage and the rest.
func (p *period) within(lineage string, named map[string][]string) (inside, outside int) {
	shares, known := p.lineages(named)
	if i := slices.IndexFunc(shares, func(l LineageShare) bool { return l.Name == lineage }); i >= 0 {
		inside = int(shares[i].Share*float64(known) + 0.5)
	}
	return inside, known - inside
}

func (c *Census) noDeliberation(r Retrospective) []Signal {
	watched := c.periods[0].watched
	if r.Deliberations.Total > 0 || watched < c.minCases(NoDeliberation) {
		return nil
	}
	var work []string
	var examples []Example
	for _, figure := range []struct {
		n    int
		noun string
	}{{r.Tasks.Total, "task"}, {r.Operations.Total, "operation"}, {r.Verdicts.Block, "blocking verdict"}} {
		if figure.n > 0 {
			work = append(work, plural(figure.n, figure.noun))
		}
	}
	if len(work) == 0 {
		work = append(work, plural(watched, "event"))
	}
	for _, a := range first(r.Agents, 3) {
		if a.Operations > 0 {
			examples = append(examples, Example{Ref: a.Name, Agent: a.Name, Text: clip(a.Name+": "+plural(a.Operations, "operation")+", no deliberation", maxName)})
		}
	}
	earlier := 0
	for _, p := range c.periods[1:] {
		earlier += p.deliberations
	}
	s := Signal{
		Kind: NoDeliberation, Examples: examples, Earlier: c.perWindow(earlier, func(p *period) int { return p.watched }),
		Summary: "No council, critique or dissent was recorded in " + series(work) + ".",
		Metric:  Metric{Name: "deliberations", Rises: true},
	}
	if r.Repeated.Converged > 0 {
		s.Against = []Example{{Ref: "repeated", Text: fmt.Sprintf("%d of %s reviewed more than once converged without it", r.Repeated.Converged, plural(r.Repeated.Total, "task"))}}
	}
	return []Signal{s}
}
