package telemetry

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"dissonance/configs"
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

// A Census computes a retrospective without holding the bulk of its events.
//
// It is given three things, which may be interleaved: tallies of all events in its window and the
// earlier ones; the events among them that are more than a count, in order of time; and reviews.
type Census struct {
	window       Window
	settings     configs.Settings
	aliases      map[string]string
	deliberation *regexp.Regexp

	periods  [EarlierWindows + 1]period // the window itself, then each one before
	days     map[int64]*Counts
	tasks    map[string]bool // whether the task has a verdict
	coverage map[string]*Coverage
	// harnessed are the main agents and subagents of a harness, among which work is uneven by design.
	harnessed map[string]bool

	commits    []*commit // with reverts and merges
	rejections []Event
	errors     errorClasses
	reviewed   repeatedTask // the task whose verdicts are arriving
	repeated   []repeatedTask

	// behind lists the events of the figures that no one event's fields decide. See [Census.Explain].
	behind map[string][]string
}

// A period is the totals of one window.
type period struct {
	Counts
	events, unknowns, deliberations, byAgents int
	watched                                   int // events from sources that could show a deliberation
	agents                                    map[string]*Agent
	models                                    map[string]*ModelUse
}

// NewCensus starts a retrospective of window.
func NewCensus(window Window, settings configs.Settings) (*Census, error) {
	if !window.Since.Before(window.Until) {
		return nil, configs.Invalidf("the window is empty; give a length such as --window 7d")
	}
	pattern, err := regexp.Compile("(?i)" + settings.Retrospective.Deliberation)
	if err != nil {
		return nil, configs.Invalidf("retrospective.deliberation: %w", err)
	}
	c := &Census{
		window: Window{window.Since.UTC(), window.Until.UTC()}, settings: settings, deliberation: pattern,
		aliases: map[string]string{}, days: map[int64]*Counts{}, tasks: map[string]bool{},
		coverage: map[string]*Coverage{}, errors: errorClasses{}, behind: map[string][]string{},
		harnessed: map[string]bool{},
	}
	for _, agent := range sortedKeys(settings.Retrospective.Aliases) {
		c.aliases[strings.ToLower(agent)] = agent
		for _, alias := range settings.Retrospective.Aliases[agent] {
			c.aliases[strings.ToLower(alias)] = agent
		}
	}
	for i := range c.periods {
		c.periods[i] = period{agents: map[string]*Agent{}, models: map[string]*ModelUse{}}
	}
	return c, nil
}

// Tally counts events of the window that lies back windows before the census's own.
func (c *Census) Tally(back int, t Tally) {
	if !t.Kind.Counts() {
		return
	}
	p := &c.periods[back]
	p.events += t.Count
	p.add(t)
	if t.watched() {
		p.watched += t.Count
	}
	if t.Model != "" {
		use := entry(p.models, t.Model)
		use.Events += t.Count
		use.InputTokens += t.InputTokens
		use.OutputTokens += t.OutputTokens
	}
	switch {
	case t.Kind == Deliberation:
		p.deliberations += t.Count
	case t.Kind == Verdict && t.Outcome != Block && t.Outcome != Pass:
		p.unknowns += t.Count
	case t.Agent != "" && (t.Kind == Operation || t.Kind == Turn):
		entry(p.agents, c.agentName(t.Agent, "")).add(t)
	}
	if back == 0 {
		entry(c.days, t.Day.Unix()).add(t)
		entry(c.coverage, t.Source).Events += t.Count
		if t.Subagent || t.Agent == t.Source {
			c.harnessed[c.agentName(t.Agent, "")] = true
		}
		if t.Task != "" {
			c.tasks[t.Task] = c.tasks[t.Task] || t.Kind == Verdict
		}
	}
}

// Add takes an event that is neither a turn nor an operation that simply succeeded.
// A commit that a revert names may be older than the earliest window.
func (c *Census) Add(e Event) {
	e.Agent = c.agentName(e.Agent, e.Author)
	back := c.back(e.Time)
	if e.Kind == Commit || e.Kind == Revert || e.Kind == Merge {
		c.commits = append(c.commits, newCommit(e))
	}
	if back > EarlierWindows {
		return
	}
	p := &c.periods[back]
	if c.callsForDeliberation(e) {
		p.deliberations++
	}
	switch {
	case e.Kind == Operation && e.Outcome == Failed:
		c.errors.add(back, e)
	case e.Kind == Operation && e.Outcome == Rejected:
		c.rejections = append(c.rejections, e)
	case e.Kind == Verdict && e.Agent != "":
		entry(p.agents, e.Agent).Verdicts++
	case (e.Kind == Commit || e.Kind == Revert) && (e.Agent != "" || e.Model != ""):
		p.byAgents++
		entry(p.agents, cmp.Or(e.Agent, e.Model)).Commits++
	case e.Kind == Skipped && back == 0:
		source := entry(c.coverage, e.Source)
		if source.Skipped++; len(source.Reasons) < 3 {
			source.Reasons = append(source.Reasons, e.Subject+": "+e.Detail)
		}
	}
}

func (c *Census) callsForDeliberation(e Event) bool {
	return e.Kind == Operation && e.Delegate != "" && e.Outcome != Rejected &&
		c.settings.Retrospective.Deliberation != "" && c.deliberation.MatchString(e.Delegate)
}

// Review takes a verdict of any age. They come task by task, and each task's in order of time.
func (c *Census) Review(r Review) {
	if r.Outcome != Block && r.Outcome != Pass {
		return
	}
	if r.Task != c.reviewed.name {
		c.closeTask()
		c.reviewed.name = r.Task
	}
	r.Agent = c.agentName(r.Agent, r.Author)
	c.reviewed.add(r)
}

// back is the number of windows by which t precedes the census's own.
func (c *Census) back(t time.Time) int {
	return int((c.window.Until.Sub(t) - 1) / c.window.Until.Sub(c.window.Since))
}

func (c *Census) agentName(agent, author string) string {
	if len(c.aliases) == 0 {
		return agent
	}
	return cmp.Or(c.aliases[strings.ToLower(author)], c.aliases[strings.ToLower(agent)], agent)
}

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

// watched reports whether the events come from a source that could show a deliberation.
func (t Tally) watched() bool {
	return t.Kind.Counts() && t.Source != SourceGit && t.Source != SourceGitHub && t.Kind != Commit && t.Kind != Revert
}

func (t Tally) with(outcome Outcome) int {
	if t.Outcome == outcome {
		return t.Count
	}
	return 0
}
