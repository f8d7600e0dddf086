package check

import (
	"time"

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
	// Quote is a part of the step's command or path, or the commit's subject, or the line that it added.
	Quote   string `json:"quote"`
	Stopped bool   `json:"stopped"`
	// Why says in a clause what was wrong, and Missing lists the commands that had not passed.
	Why     string   `json:"why,omitempty"`
	Missing []string `json:"missing,omitempty"`
}

// An Evaluator judges checks on one history, and parses each command once. It is not safe for use by several goroutines.
type Evaluator struct{ history History }

// NewEvaluator does no work until it is asked.
func NewEvaluator(history History) *Evaluator { return &Evaluator{history: history} }

// Occasions gives a valid check's occasions in the whole history, oldest first.
func (e *Evaluator) Occasions(Check) []Occasion { return nil }
