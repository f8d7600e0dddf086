package telemetry

import (
	"cmp"
	"time"

	"dissonance/configs"
	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/detect"
	"dissonance/telemetry/internal/history"
)

// A Tally stands for events of one UTC day that agree in these fields.
// Day, Task, Subagent and the tokens are needed only for the retrospective's own window.
type Tally struct {
	Day                        time.Time
	Kind                       Kind
	Outcome                    Outcome
	Source, Agent, Model, Task string
	Subagent                   bool // Agent is the role of a harness's subagent
	Count                      int
	InputTokens, OutputTokens  int64
}

// A Review is a verdict with what is known of the work on its task.
type Review struct {
	Event
	// LastWork is the task's latest work up to the verdict. It is zero where there was none.
	LastWork time.Time
}

// Material is what detectors read beside the events: conversations, diffs and the project's instructions.
type Material = history.Material

// A Census computes a retrospective without holding the bulk of its events.
//
// It is given three things, which may be interleaved: tallies of all events in its window and the
// earlier ones; the events among them that are more than a count, in order of time; and reviews.
type Census struct {
	intake
	window Window

	now, previous Counts
	byAgents      int
	deliberations int
	agents        map[string]*Agent
	models        map[string]*ModelUse
	days          map[int64]*Counts
	tasks         map[string]bool // whether the task has a verdict
	coverage      map[string]*Coverage

	// findings are those of the retrospective, in the order of its signals.
	findings []detect.Finding
}

// NewCensus starts a retrospective of window.
func NewCensus(window Window, settings configs.Settings) (*Census, error) {
	in, err := newIntake(window, settings)
	if err != nil {
		return nil, err
	}
	return &Census{
		intake: in, window: Window{window.Since.UTC(), window.Until.UTC()}, agents: map[string]*Agent{}, models: map[string]*ModelUse{},
		days: map[int64]*Counts{}, tasks: map[string]bool{}, coverage: map[string]*Coverage{},
	}, nil
}

// Read takes the material of the window and the earlier ones.
func (c *Census) Read(material Material) { c.history.Material = material }

// Tally counts events of the window that lies back windows before the census's own.
func (c *Census) Tally(back int, t Tally) {
	c.tally(c.window.Back(back), t)
	if back == 1 {
		c.previous.add(t)
	}
	if back == 0 && t.Kind == CIRun {
		count.Entry(c.coverage, t.Source).Events += t.Count
	}
	if back > 0 || !t.Kind.Counts() {
		return
	}
	c.now.add(t)
	count.Entry(c.days, t.Day.Unix()).add(t)
	count.Entry(c.coverage, t.Source).Events += t.Count
	if t.Model != "" {
		use := count.Entry(c.models, t.Model)
		use.Events += t.Count
		use.InputTokens += t.InputTokens
		use.OutputTokens += t.OutputTokens
	}
	if t.Kind == Deliberation {
		c.deliberations += t.Count
	}
	if t.Agent != "" && (t.Kind == Operation || t.Kind == Turn) {
		count.Entry(c.agents, c.agentName(t.Agent, "")).add(t)
	}
	if t.Task != "" {
		c.tasks[t.Task] = c.tasks[t.Task] || t.Kind == Verdict
	}
}

// Add takes an event that is neither a turn nor an operation that simply succeeded.
// A commit that a revert names may be older than the earliest window.
func (c *Census) Add(e Event) {
	c.add(e)
	if !c.window.Contains(e.Time) {
		return
	}
	switch agent := c.credited(e); {
	case e.Kind == Operation && c.deliberates(e):
		c.deliberations++
	case e.Kind == Verdict && agent != "":
		count.Entry(c.agents, agent).Verdicts++
	case (e.Kind == Commit || e.Kind == Revert) && agent != "":
		c.byAgents++
		count.Entry(c.agents, agent).Commits++
	case e.Kind == Skipped:
		source := count.Entry(c.coverage, e.Source)
		source.Skipped++
		if len(source.Reasons) < 3 {
			source.Reasons = append(source.Reasons, e.Subject+": "+e.Detail)
		}
	}
}

// credited is the agent in whose row an event counts. A commit that names only a model is that model's.
func (c *Census) credited(e Event) string {
	switch e.Kind {
	case Operation, Turn: // these are tallied, which drops the author
		return c.agentName(e.Agent, "")
	case Commit, Revert:
		return cmp.Or(c.agentName(e.Agent, e.Author), e.Model)
	}
	return c.agentName(e.Agent, e.Author)
}

// Review takes a verdict of any age. They come task by task, and each task's in order of time.
func (c *Census) Review(r Review) { c.review(r) }

func (n *Counts) add(t Tally) {
	switch t.Kind {
	case Revert:
		n.Reverts += t.Count
		n.Commits += t.Count
	case Commit:
		n.Commits += t.Count
	case Operation:
		n.Operations += t.Count
		n.Errors += t.with(Failed)
		n.Rejections += t.with(Rejected)
	case Verdict:
		n.Blocks += t.with(Block)
		n.Passes += t.with(Pass)
	}
}

func (a *Agent) add(t Tally) {
	if t.Kind == Turn {
		a.Turns += t.Count
		return
	}
	a.Operations += t.Count
	a.Errors += t.with(Failed)
	a.Rejections += t.with(Rejected)
}

func (t Tally) with(outcome Outcome) int {
	if t.Outcome == outcome {
		return t.Count
	}
	return 0
}
