package telemetry

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"time"
)

// sideBySide is how close two reviewers' verdicts must be to make one round, where no commit ties them.
const sideBySide = 30 * time.Minute

// The classes of repeated-verdict task that raise no signal.
const (
	converged SignalKind = "converged"
	open      SignalKind = "open"
)

// A round is the verdicts of reviewers who looked at the same work.
type round []Review

func (r round) blocks() bool {
	return slices.ContainsFunc(r, func(v Review) bool { return v.Outcome == Block })
}

func (r round) takes(v Review) bool {
	if v.Batch != "" && v.Batch == r[0].Batch {
		return true
	}
	if slices.ContainsFunc(r, func(o Review) bool { return cmp.Or(o.Agent, o.Author) == cmp.Or(v.Agent, v.Author) }) {
		return false
	}
	if v.Commit != "" && r[0].Commit != "" {
		return sameCommit(v.Commit, r[0].Commit)
	}
	return !v.LastWork.After(r[0].Time) && v.Time.Sub(r[0].Time) <= sideBySide
}

// A repeatedTask has two or more rounds of review, one of them a block.
type repeatedTask struct {
	name    string
	rounds  []round // kept only if it is current
	class   SignalKind
	why     string // what makes it suspect
	current bool   // its latest round is in the window
	// A revert after the task passed may name the commit that was reviewed last.
	passed time.Time
	commit string
}

func (t *repeatedTask) add(v Review) {
	if n := len(t.rounds); n > 0 && t.rounds[n-1].takes(v) {
		t.rounds[n-1] = append(t.rounds[n-1], v)
	} else {
		t.rounds = append(t.rounds, round{v})
	}
}

// closeTask classes the task whose verdicts have all arrived. An earlier window's is only counted, so its verdicts go.
func (c *Census) closeTask() {
	t := c.reviewed
	c.reviewed = repeatedTask{}
	if len(t.rounds) < 2 || !slices.ContainsFunc(t.rounds, round.blocks) || c.back(t.latest().Time) > EarlierWindows {
		return
	}
	t.settleClass()
	if t.current = c.window.Contains(t.latest().Time); !t.current {
		t.rounds = nil
	}
	c.repeated = append(c.repeated, t)
}

func (t *repeatedTask) settleClass() {
	if t.class, t.why = t.classify(); t.class == converged {
		t.passed, t.commit = t.rounds[t.firstPass()][0].Time, t.latest().Commit
	}
}

func (c *Census) repeatedTasks(log *commitLog) []repeatedTask {
	c.closeTask()
	for i := range c.repeated {
		t := &c.repeated[i]
		t.suspectIfReverted(log)
		for _, v := range slices.Concat(t.rounds...) {
			c.note("repeated", v.Event)
			c.note(string(t.class), v.Event)
		}
	}
	return c.repeated
}

func (t repeatedTask) firstPass() int {
	return slices.IndexFunc(t.rounds, func(r round) bool { return !r.blocks() })
}

func (t repeatedTask) latest() Review { return last(last(t.rounds)) }

// story is the outcomes of the rounds, in order.
func (t repeatedTask) story() string {
	var outcomes []string
	for _, r := range t.rounds {
		outcomes = append(outcomes, map[bool]string{true: "block", false: "pass"}[r.blocks()])
	}
	return strings.Join(outcomes, ", ")
}

func (t repeatedTask) classify() (class SignalKind, why string) {
	switch story := t.story(); {
	case strings.Contains(story, "pass, block"):
		return Oscillating, ""
	case strings.HasSuffix(story, "block, block, block"):
		return Stuck, ""
	case strings.HasSuffix(story, "block"):
		return open, ""
	}
	passed := t.firstPass()
	block, pass := last(t.rounds[passed-1]), t.rounds[passed][0]
	switch {
	case sameCommit(block.Commit, pass.Commit):
		return Suspect, "the same commit was blocked and then passed"
	case (block.Commit == "" || pass.Commit == "") && !pass.LastWork.IsZero() && pass.LastWork.Before(block.Time):
		return Suspect, "it passed with no work since the block"
	}
	return converged, ""
}

func (t *repeatedTask) suspectIfReverted(log *commitLog) {
	for _, revert := range log.reverts {
		if t.class == converged && revert.Time.After(t.passed) && !revert.restores() && t.undoneBy(revert) {
			t.class, t.why = Suspect, "it passed and was then reverted by "+revert.Label()
		}
	}
}

func (t repeatedTask) undoneBy(revert *commit) bool {
	if revert.Task == t.name || sameCommit(revert.Ref, t.commit) {
		return true
	}
	target := revert.target
	return target != nil && (target.Task == t.name || sameCommit(target.Commit, t.commit) ||
		slices.ContainsFunc(target.pulls(), func(pull string) bool { return strings.HasSuffix(t.name, pull) }))
}

func countClasses(tasks []repeatedTask) Repeated {
	n, total := map[SignalKind]int{}, 0
	for _, t := range tasks {
		if t.current {
			n[t.class]++
			total++
		}
	}
	return Repeated{total, n[converged], n[Suspect], n[Stuck], n[Oscillating], n[open]}
}

func (c *Census) reviewSignals(tasks []repeatedTask) []Signal {
	var signals []Signal
	for _, class := range []struct {
		kind    SignalKind
		meaning string
	}{
		{Stuck, "blocked in each of the last three rounds of review"},
		{Oscillating, "blocked again after passing review"},
		{Suspect, "passed after a block with no rework, or passed and then reverted"},
	} {
		var cases []repeatedTask
		earlier := 0
		for _, t := range tasks {
			if t.class == class.kind && t.current {
				cases = append(cases, t)
			} else if t.class == class.kind {
				earlier++
			}
		}
		if len(cases) < c.minCases(class.kind) {
			continue
		}
		s := describeTasks(class.kind, cases)
		s.Earlier = c.perWindow(earlier, func(p *period) int { return p.Blocks + p.Passes })
		s.Summary = fmt.Sprintf("%s%s: %s.", plural(s.Count, string(class.kind)+" task"), c.before(s.Earlier), class.meaning)
		if healthy := countClasses(tasks).Converged; healthy > s.Count {
			s.Against = []Example{{Ref: "repeated", Text: fmt.Sprintf("%d other tasks were blocked, reworked and passed", healthy)}}
		}
		signals = append(signals, s)
	}
	return signals
}

func describeTasks(kind SignalKind, cases []repeatedTask) Signal {
	slices.SortStableFunc(cases, func(a, b repeatedTask) int { return len(b.rounds) - len(a.rounds) })
	var verdicts []Event
	var examples []Example
	var cause *Example
	for _, t := range cases {
		var objection *Example
		for _, v := range slices.Concat(t.rounds...) {
			if verdicts = append(verdicts, v.Event); v.Outcome == Block && v.Detail != "" {
				objection = &Example{t.name, v.Time, v.Agent, clip(v.Detail, maxName)}
			}
		}
		cause = cmp.Or(cause, objection)
		text := strings.TrimSuffix(t.name+": "+t.story()+"; "+t.why, "; ")
		examples = append(examples, Example{t.name, t.latest().Time, t.latest().Agent, clip(text, maxName)})
	}
	slices.SortStableFunc(verdicts, func(a, b Event) int { return a.Time.Compare(b.Time) })
	s := newSignal(kind, "", string(kind)+" tasks", verdicts)
	s.Count, s.Metric.Value, s.Examples, s.Cause = len(cases), len(cases), examples, cause
	v := last(verdicts)
	s.Latest = Example{v.Task, v.Time, v.Agent, clip(v.Task+": "+string(v.Outcome), maxName)}
	return s
}

//go:embed data/looking-tools.txt
var lookingToolsTable string

// LookingTools names, in lower case, the tools whose calls change nothing and so are not rework.
func LookingTools() []string { return slices.Concat(tableRows(lookingToolsTable)...) }
