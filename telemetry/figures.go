package telemetry

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"dissonance/selector"
)

const day = 24 * time.Hour

// Retrospective computes the figures and signals. The census is spent afterwards.
func (c *Census) Retrospective() Retrospective {
	now := &c.periods[0]
	log := newCommitLog(c.commits)
	tasks := c.repeatedTasks(log)
	r := Retrospective{
		Window: c.window, Events: now.events,
		Tasks:         Tasks{Total: len(c.tasks)},
		Verdicts:      Verdicts{Block: now.Blocks, Pass: now.Passes, Unknown: now.unknowns},
		Repeated:      countClasses(tasks),
		Commits:       Commits{Total: now.Commits, ByAgents: now.byAgents},
		Reverts:       c.countReverts(log),
		Operations:    Operations{Total: now.Operations, Errors: now.Errors, Rejections: now.Rejections},
		Deliberations: Deliberations{Total: now.deliberations},
		Agents:        now.busiestAgents(), Models: now.modelUse(), Days: c.daily(), Coverage: []Coverage{},
	}
	for _, reviewed := range c.tasks {
		if reviewed {
			r.Tasks.WithVerdict++
		}
	}
	r.Lineages, r.LineageKnown = now.lineages(c.settings.Lineages)
	if c.covered(func(p *period) int { return p.events }) > 0 {
		r.Previous = &c.periods[1].Counts
	}
	for _, source := range sortedKeys(c.coverage) {
		c.coverage[source].Source = source
		r.Coverage = append(r.Coverage, *c.coverage[source])
	}
	c.markMeasured(&r)
	r.Signals = c.rank(slices.Concat(
		c.oversizedReverts(log), c.revertWars(log), c.hotSpots(log), c.topics(log), c.recurringErrors(), c.corrections(),
		c.reviewSignals(tasks), c.overload(r), c.singleLineage(r), c.noDeliberation(r)))
	return r
}

// markMeasured tells zero from not measured. A figure is measured if its events occur in any of the windows.
func (c *Census) markMeasured(r *Retrospective) {
	for _, p := range c.periods {
		r.Commits.Measured = r.Commits.Measured || p.Commits > 0
		r.Operations.Measured = r.Operations.Measured || p.Operations > 0
		r.Verdicts.Measured = r.Verdicts.Measured || p.Blocks+p.Passes+p.unknowns > 0
	}
	r.Deliberations.Measured = c.periods[0].watched > 0
	r.NotMeasured = []Unmeasured{}
	note := func(measured bool, figure, how string) {
		if !measured {
			r.NotMeasured = append(r.NotMeasured, Unmeasured{figure, how})
		}
	}
	note(r.Commits.Measured, "commits", "None is in this window. If this is not the git repository, name it with --project.")
	note(r.Operations.Measured, "tool errors", "Import the agents' transcripts or traces: dissonance import PATH")
	note(r.Verdicts.Measured, "verdicts", "Set sources.github, or: dissonance record --kind verdict --task T --outcome block")
	note(r.Deliberations.Measured, "deliberation", "Import transcripts, or: dissonance record --kind deliberation")
}

func (c *Census) countReverts(log *commitLog) Reverts {
	var reverts Reverts
	var latencies []float64
	for _, revert := range log.reverts {
		if !c.window.Contains(revert.Time) {
			continue
		}
		reverts.Total++
		if revert.restores() {
			reverts.Restores++
			c.note("restores", revert.Event)
		}
		if target := revert.target; target != nil {
			reverts.Resolved++
			c.note("resolved", revert.Event)
			latencies = append(latencies, max(0, revert.Time.Sub(target.Time).Seconds()))
			if target.Agent != "" && target.undoneBy == revert {
				entry(c.periods[0].agents, target.Agent).Reverted++
			}
		}
	}
	if len(latencies) > 0 {
		reverts.MedianLatencySeconds = new(median(latencies))
	}
	return reverts
}

func (c *Census) daily() []Day {
	var days []Day
	for t := c.window.Since.Truncate(day); t.Before(c.window.Until); t = t.Add(day) {
		days = append(days, Day{t.Format(time.DateOnly), *entry(c.days, t.Unix())})
	}
	return days
}

func (p *period) busiestAgents() []Agent {
	agents := []Agent{}
	for _, name := range sortedKeys(p.agents) {
		p.agents[name].Name = name
		agents = append(agents, *p.agents[name])
	}
	slices.SortStableFunc(agents, func(a, b Agent) int {
		return cmp.Or((b.Operations+b.Commits+b.Verdicts)-(a.Operations+a.Commits+a.Verdicts), b.Turns-a.Turns)
	})
	return agents
}

func (p *period) modelUse() []ModelUse {
	single := map[string]*ModelUse{}
	for names, use := range p.models {
		for i, name := range strings.Split(names, ModelSeparator) {
			sum := entry(single, name)
			*sum = ModelUse{name, sum.Events + use.Events, sum.InputTokens + use.InputTokens, sum.OutputTokens + use.OutputTokens, sum.Cosigned + min(i, 1)*use.Events}
		}
	}
	models := []ModelUse{}
	for _, name := range sortedKeys(single) {
		models = append(models, *single[name])
	}
	slices.SortStableFunc(models, func(a, b ModelUse) int { return b.Events - a.Events })
	return models
}

// lineages gives each lineage's share of the known events. An event counts in full for each of its lineages.
func (p *period) lineages(named map[string][]string) (shares []LineageShare, known int) {
	counts := map[string]int{}
	for names, use := range p.models {
		found := map[string]bool{}
		for name := range strings.SplitSeq(names, ModelSeparator) {
			for _, lineage := range selector.Resolve(name, named).Lineages {
				found[lineage] = true
			}
		}
		for lineage := range found {
			counts[lineage] += use.Events
		}
		if len(found) > 0 {
			known += use.Events
		}
	}
	shares = []LineageShare{}
	for _, lineage := range commonest(counts, len(counts)) {
		shares = append(shares, LineageShare{lineage, float64(counts[lineage]) / float64(known)})
	}
	return shares, known
}
