package check

import (
	"slices"
	"time"

	"dissonance/telemetry/internal/check/tasks"
	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/project"
)

// A History is what checks are judged on.
type History struct {
	Conversations []conversation.Conversation
	// Commits leave out merges.
	Commits []Commit
	States  project.States
}

// A Commit is a patch with its time and subject.
type Commit struct {
	project.Patch
	Time    time.Time
	Subject string
	// Branch is the same for the commits of one branch, where that is known. Any other commit is a branch of its own.
	Branch string
}

// An Occasion is a moment at which a check had something to judge: a step of a conversation, or a commit.
type Occasion struct {
	Check        string    `json:"check"`
	Time         time.Time `json:"time"`
	Conversation string    `json:"conversation,omitempty"`
	Step         string    `json:"step,omitempty"`
	Commit       string    `json:"commit,omitempty"`
	// Made is the commit that a stopped step went on to make, where the history has it.
	Made string `json:"made,omitempty"`
	// Quote is a part of the step's command or path, or the commit's subject, or the line that it added.
	Quote   string `json:"quote"`
	Stopped bool   `json:"stopped"`
	// Why says in a clause what was wrong, and Missing lists the commands that had not passed.
	Why     string   `json:"why,omitempty"`
	Missing []string `json:"missing,omitempty"`

	// edit is the step of the last edit before it, for run-before.
	edit string
}

// An Evaluator judges checks on one history, and parses each command once. It is not safe for use by several goroutines.
type Evaluator struct {
	history History
	// acts are by conversation, and sets by the start of a state.
	acts   [][]act
	sets   map[time.Time]*tasks.Set
	latest *tasks.Set
}

// NewEvaluator does no work until it is asked.
func NewEvaluator(history History) *Evaluator {
	return &Evaluator{history: history, sets: map[time.Time]*tasks.Set{}}
}

// Occasions gives a valid check's occasions in the whole history, oldest first.
func (e *Evaluator) Occasions(c Check) (found []Occasion) {
	c = c.WithID()
	switch c.Kind {
	case RunBefore:
		found = e.inConversations(e.runBefore(c))
	case NeverRun:
		found = e.inConversations(neverRun(c))
	case NeverEdit:
		found = e.neverEdit(c)
	default:
		found = e.inCommits(c)
	}
	for i := range found {
		found[i].Check = c.ID
	}
	slices.SortStableFunc(found, func(a, b Occasion) int { return a.Time.Compare(b.Time) })
	return found
}

// Tasks gives the project's tasks as they stood just before a time.
func (e *Evaluator) Tasks(at time.Time) *tasks.Set {
	state := e.history.States.At(at)
	if e.sets[state.Since] == nil {
		if e.latest == nil || !e.latest.Reads(state.Files) {
			e.latest = tasks.Read(state.Files, state.Paths...)
		}
		e.sets[state.Since] = e.latest
	}
	return e.sets[state.Since]
}

// inConversations has a judge go through each conversation's acts.
func (e *Evaluator) inConversations(judge func([]act) []Occasion) (found []Occasion) {
	for i, c := range e.history.Conversations {
		if i == len(e.acts) {
			e.acts = append(e.acts, new(site).actsOf(c.Steps))
		}
		for _, o := range judge(e.acts[i]) {
			o.Conversation = c.ID
			found = append(found, o)
		}
	}
	return found
}

// tracked reports whether a file was in the project just before a time.
func (e *Evaluator) tracked(file string, at time.Time) bool {
	_, found := slices.BinarySearch(e.history.States.At(at).Paths, file)
	return found
}
