package history

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"
	"time"

	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/table"
)

// sideBySide is how close two reviewers' verdicts must be to make one round, where no commit ties them.
const sideBySide = 30 * time.Minute

// Class is how a task's repeated reviews went.
type Class string

// The classes. A converged task is healthy.
const (
	Converged   Class = "converged"
	Open        Class = "open"
	Stuck       Class = "stuck"
	Suspect     Class = "suspect"
	Oscillating Class = "oscillating"
)

// A Review is a block or a pass, with what is known of the work on its task.
type Review struct {
	Event
	// LastWork is the task's latest work up to the verdict. It is zero where there was none.
	LastWork time.Time
}

// A Round is the verdicts of reviewers who looked at the same work.
type Round []*Review

func (r Round) blocks() bool {
	return slices.ContainsFunc(r, func(v *Review) bool { return v.Outcome == Block })
}

func (r Round) takes(v *Review) bool {
	if v.Batch != "" && v.Batch == r[0].Batch {
		return true
	}
	if slices.ContainsFunc(r, func(o *Review) bool { return cmp.Or(o.Agent, o.Author) == cmp.Or(v.Agent, v.Author) }) {
		return false
	}
	if v.Commit != "" && r[0].Commit != "" {
		return sameCommit(v.Commit, r[0].Commit)
	}
	return !v.LastWork.After(r[0].Time) && v.Time.Sub(r[0].Time) <= sideBySide
}

// A Task is a piece of work with its rounds of review.
type Task struct {
	Name   string
	Rounds []Round
}

// Review takes a verdict of any age. They come task by task, and each task's in order of time.
func (h *History) Review(v Review) {
	if v.Outcome != Block && v.Outcome != Pass {
		return
	}
	if v.Task != h.reviewed.Name {
		h.closeTask()
		h.reviewed.Name = v.Task
	}
	if t := &h.reviewed; len(t.Rounds) > 0 && count.Last(t.Rounds).takes(&v) {
		t.Rounds[len(t.Rounds)-1] = append(count.Last(t.Rounds), &v)
	} else {
		t.Rounds = append(t.Rounds, Round{&v})
	}
}

func (h *History) closeTask() {
	if h.reviewed.repeated() {
		h.Tasks = append(h.Tasks, h.reviewed)
	}
	h.reviewed = Task{}
}

func (t Task) repeated() bool {
	return len(t.Rounds) >= 2 && slices.ContainsFunc(t.Rounds, Round.blocks)
}

// Latest is the task's last verdict.
func (t Task) Latest() *Review { return count.Last(count.Last(t.Rounds)) }

// Verdicts are those of all its rounds, in order.
func (t Task) Verdicts() (verdicts []*Event) {
	for _, v := range slices.Concat(t.Rounds...) {
		verdicts = append(verdicts, &v.Event)
	}
	return verdicts
}

// Story is the outcomes of the rounds, in order.
func (t Task) Story() string {
	var outcomes []string
	for _, r := range t.Rounds {
		outcomes = append(outcomes, map[bool]string{true: "block", false: "pass"}[r.blocks()])
	}
	return strings.Join(outcomes, ", ")
}

// classify says how a task's reviews went, and what makes it suspect if it is.
func (h *History) classify(t Task) (class Class, why string) {
	switch story := t.Story(); {
	case strings.Contains(story, "pass, block"):
		return Oscillating, ""
	case strings.HasSuffix(story, "block, block, block"):
		return Stuck, ""
	case strings.HasSuffix(story, "block"):
		return Open, ""
	}
	passed := slices.IndexFunc(t.Rounds, func(r Round) bool { return !r.blocks() })
	block, pass := count.Last(t.Rounds[passed-1]), t.Rounds[passed][0]
	switch {
	case sameCommit(block.Commit, pass.Commit):
		return Suspect, "the same commit was blocked and then passed"
	case (block.Commit == "" || pass.Commit == "") && !pass.LastWork.IsZero() && pass.LastWork.Before(block.Time):
		return Suspect, "it passed with no work since the block"
	}
	for _, revert := range h.Log.Reverts {
		if revert.Time.After(pass.Time) && t.undoneBy(revert) && !revert.Restores() {
			return Suspect, "it passed and was then reverted by " + revert.Label()
		}
	}
	return Converged, ""
}

// undoneBy goes by the task, by its pull request, or by the commit that was reviewed last.
func (t Task) undoneBy(revert *Commit) bool {
	reviewed := t.Latest().Commit
	if revert.Task == t.Name || sameCommit(revert.Ref, reviewed) {
		return true
	}
	target := revert.Target
	return target != nil && (target.Task == t.Name || sameCommit(target.Commit, reviewed) ||
		slices.ContainsFunc(target.pulls(), func(pull string) bool { return strings.HasSuffix(t.Name, pull) }))
}

// A Classed is a task with its class.
type Classed struct {
	Task
	Class Class
	Why   string
}

// TasksIn classes the tasks whose latest verdict is in a window.
func (h *History) TasksIn(w Window) (tasks []Classed) {
	for _, t := range h.Tasks {
		if w.Contains(t.Latest().Time) {
			class, why := h.classify(t)
			tasks = append(tasks, Classed{t, class, why})
		}
	}
	return tasks
}

//go:embed data/looking-tools.txt
var lookingToolsTable string

// LookingTools names, in lower case, the tools whose calls change nothing and so are not rework.
func LookingTools() []string { return slices.Concat(table.Rows(lookingToolsTable)...) }
