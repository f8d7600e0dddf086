package history

import (
	"strings"
	"time"
)

// Kind is the sort of thing that an event records.
type Kind string

// The kinds of event, spelt as they are stored, and Step, which stands for a step of a conversation in a [Bucket].
const (
	Operation    Kind = "operation"
	Verdict      Kind = "verdict"
	Committed    Kind = "commit"
	Revert       Kind = "revert"
	Merge        Kind = "merge"
	Deliberation Kind = "deliberation"
	CIRun        Kind = "ci-run"
	CIStep       Kind = "ci-step"
	Step         Kind = "step"
)

// Outcome is how an operation ended, or what a verdict said.
type Outcome string

// The outcomes that detectors look for.
const (
	Failed   Outcome = "error"
	Rejected Outcome = "rejected"
	Block    Outcome = "block"
	Pass     Outcome = "pass"
)

// The sources that detectors treat apart.
const (
	Git    = "git"
	GitHub = "github"
	Native = "native"
)

// An Event is what detectors may know of a stored event. Its agent's aliases have been joined.
type Event struct {
	ID      string
	Time    time.Time
	Kind    Kind
	Outcome Outcome

	Source, Agent, Author, Model, Task, Conversation string
	Subject, Detail, Commit, Ref, Batch              string
	// Size is the number of files changed, of which Files may list only the first.
	Files []string
	Size  int
}

// Label is the event's short name in a report: a commit's hash, or the end of its id.
func (e Event) Label() string {
	if e.Commit != "" && e.Kind != Verdict && e.Kind != Operation {
		if hash := []rune(e.Commit); len(hash) > 12 {
			return string(hash[:7])
		}
		return e.Commit
	}
	if id := []rune(e.ID); len(id) > 16 {
		return string(id[len(id)-8:])
	}
	return e.ID
}

// Title is a commit's subject line. A recorded commit may carry it as its detail.
func (e Event) Title() string {
	if e.Subject == "" {
		return e.Detail
	}
	return e.Subject
}

func sameCommit(a, b string) bool {
	short := min(len(a), len(b))
	return short > 0 && (a == b || short >= 7 && strings.EqualFold(a[:short], b[:short]))
}
