package telemetry

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/detect"
	"dissonance/telemetry/internal/history"
)

const day = history.Day

// Retrospective computes the figures and signals. The census is spent afterwards.
func (c *Census) Retrospective() Retrospective {
	c.history.ActiveTasks = len(c.tasks)
	c.history.Link()
	r := Retrospective{
		Window: c.window, Events: c.total(history.Events),
		Tasks:         Tasks{Total: len(c.tasks)},
		Verdicts:      Verdicts{Block: c.now.Blocks, Pass: c.now.Passes, Unknown: c.total(history.Verdicts) - c.now.Blocks - c.now.Passes},
		Repeated:      c.countRepeated(),
		Commits:       Commits{Total: c.now.Commits, ByAgents: c.byAgents},
		Reverts:       c.countReverts(),
		Operations:    Operations{Total: c.now.Operations, Errors: c.now.Errors, Rejections: c.now.Rejections},
		Deliberations: Deliberations{Total: c.deliberations},
		Models:        c.modelUse(), Days: c.daily(), Coverage: []Coverage{}, Signals: []Signal{},
		Conversations: c.countConversations(),
	}
	for _, reviewed := range c.tasks {
		if reviewed {
			r.Tasks.WithVerdict++
		}
	}
	r.Agents = c.busiestAgents()
	r.Lineages, r.LineageKnown = c.lineages()
	if c.occursBefore(history.Events) {
		r.Previous = &c.previous
	}
	for _, source := range count.Keys(c.coverage) {
		c.coverage[source].Source = source
		r.Coverage = append(r.Coverage, *c.coverage[source])
	}
	c.markMeasured(&r)
	for _, gap := range detect.Gaps(c.history, history.Window(c.window), c.settings.Signals) {
		r.NotLookedFor = append(r.NotLookedFor, Gap(gap))
	}
	c.findings = detect.Find(c.history, history.Window(c.window), c.settings.Signals)
	for rank, finding := range c.findings {
		r.Signals = append(r.Signals, newSignal(rank, finding))
	}
	for _, other := range detect.Unexplained(c.history, history.Window(c.window), c.findings) {
		r.Unexplained = append(r.Unexplained, newCase("", other))
	}
	return r
}

func (c *Census) total(picks history.Filter) int {
	return c.history.Total(history.Window(c.window), picks)
}

func (c *Census) occursBefore(picks history.Filter) bool {
	for back := 1; back <= EarlierWindows; back++ {
		if c.history.Total(history.Window(c.window.Back(back)), picks) > 0 {
			return true
		}
	}
	return false
}

// sourceCursor gives operations, and never their outcomes.
const sourceCursor = "cursor"

// markMeasured tells zero from not measured. A figure is measured if its events occur in any of the windows.
func (c *Census) markMeasured(r *Retrospective) {
	occurs := func(picks history.Filter) bool { return c.total(picks) > 0 || c.occursBefore(picks) }
	r.Commits.Measured, r.Operations.Measured, r.Verdicts.Measured = occurs(history.Commits), occurs(history.Operations), occurs(history.Verdicts)
	r.Deliberations.Measured = c.total(history.Watched) > 0
	r.NotMeasured = []Unmeasured{}
	note := func(measured bool, figure, how string) {
		if !measured {
			r.NotMeasured = append(r.NotMeasured, Unmeasured{figure, how})
		}
	}
	note(r.Commits.Measured, "commits", "None is in this window. If this is not the git repository, name it with --project.")
	note(r.Operations.Measured, "tool errors", "Import the agents' transcripts or traces: dissonance import PATH")
	note(c.coverage[sourceCursor] == nil, "errors in Cursor", "Its transcripts hold no results of calls, nor rejections. To add one: dissonance record --kind operation --outcome error")
	note(r.Verdicts.Measured, "verdicts", "Set sources.github, or: dissonance record --kind verdict --task T --outcome block")
	note(r.Deliberations.Measured, "deliberation", "Import transcripts, or: dissonance record --kind deliberation")
	note(c.history.Unseen == "", "what was said and run in conversations", c.history.Unseen)
}

func (c *Census) countConversations() (n int) {
	for _, talk := range c.history.Conversations {
		if slices.ContainsFunc(talk.Steps, func(s Step) bool { return c.window.Contains(s.Time) }) {
			n++
		}
	}
	return n
}

func (c *Census) countRepeated() Repeated {
	tasks, n := c.history.TasksIn(history.Window(c.window)), map[history.Class]int{}
	for _, t := range tasks {
		n[t.Class]++
	}
	return Repeated{len(tasks), n[history.Converged], n[history.Suspect], n[history.Stuck], n[history.Oscillating], n[history.Open]}
}

func (c *Census) reverts() []*history.Commit {
	return slices.DeleteFunc(slices.Clone(c.history.Log.Reverts), func(k *history.Commit) bool { return !c.window.Contains(k.Time) })
}

func (c *Census) countReverts() Reverts {
	var reverts Reverts
	var latencies []float64
	for _, revert := range c.reverts() {
		reverts.Total++
		if revert.Restores() {
			reverts.Restores++
		}
		if target := revert.Target; target != nil {
			reverts.Resolved++
			latencies = append(latencies, max(0, revert.Time.Sub(target.Time).Seconds()))
		}
		if agent := revertedAgent(revert); agent != "" {
			count.Entry(c.agents, agent).Reverted++
		}
	}
	if len(latencies) > 0 {
		reverts.MedianLatencySeconds = new(count.Median(latencies))
	}
	return reverts
}

// revertedAgent is the agent whose commit a revert was the first to undo, if there is one.
func revertedAgent(revert *history.Commit) string {
	if target := revert.Target; target != nil && target.UndoneBy == revert {
		return target.Agent
	}
	return ""
}

func (c *Census) daily() []Day {
	var days []Day
	for t := c.window.Since.Truncate(day); t.Before(c.window.Until); t = t.Add(day) {
		days = append(days, Day{t.Format(time.DateOnly), *count.Entry(c.days, t.Unix())})
	}
	return days
}

func (c *Census) busiestAgents() []Agent {
	agents := []Agent{}
	for _, name := range count.Keys(c.agents) {
		c.agents[name].Name = name
		agents = append(agents, *c.agents[name])
	}
	slices.SortStableFunc(agents, func(a, b Agent) int {
		return cmp.Or((b.Operations+b.Commits+b.Verdicts)-(a.Operations+a.Commits+a.Verdicts), b.Turns-a.Turns)
	})
	return agents
}

func (c *Census) modelUse() []ModelUse {
	single := map[string]*ModelUse{}
	for names, use := range c.models {
		for i, name := range strings.Split(names, ModelSeparator) {
			sum := count.Entry(single, name)
			*sum = ModelUse{name, sum.Events + use.Events, sum.InputTokens + use.InputTokens, sum.OutputTokens + use.OutputTokens, sum.Cosigned + min(i, 1)*use.Events}
		}
	}
	models := []ModelUse{}
	for _, name := range count.Keys(single) {
		models = append(models, *single[name])
	}
	slices.SortStableFunc(models, func(a, b ModelUse) int { return b.Events - a.Events })
	return models
}

// lineages gives each lineage's share of the known events.
func (c *Census) lineages() (shares []LineageShare, known int) {
	counts, known := c.history.ByLineage(history.Window(c.window))
	shares = []LineageShare{}
	for _, lineage := range count.Commonest(counts, len(counts)) {
		shares = append(shares, LineageShare{lineage, float64(counts[lineage]) / float64(known)})
	}
	return shares, known
}
