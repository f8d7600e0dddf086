package telemetry

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"
	"unicode/utf8"

	"dissonance/telemetry/internal/history"
)

// Kind is the sort of thing that an event records.
type Kind string

// The kinds of event that count towards figures.
const (
	Operation    Kind = "operation"
	Verdict      Kind = "verdict"
	Commit       Kind = "commit"
	Revert       Kind = "revert"
	Deliberation Kind = "deliberation"
	Turn         Kind = "turn"
	Note         Kind = "note"
)

// The kinds of event that readers keep for their own books. They are in no total.
const (
	// Merge is a merge commit, kept because a revert may name it.
	Merge Kind = "merge"
	// Result is the outcome of a call that has not been seen. It becomes an operation when the call is.
	Result Kind = "result"
	// Role names a subagent: its ID is the name that the subagent's events carry as their Agent.
	Role Kind = "role"
	// Skipped is a line that could not be read.
	Skipped Kind = "skipped"
)

// The kinds of event that hold CI results. They are in no total, and those of one run share their Ref.
const (
	// CIRun is a run of a workflow that passed or failed. One that did both, in two attempts, is two events.
	CIRun Kind = "ci-run"
	// CIStep is the step at which a job failed, with the job's name as its Detail.
	CIStep Kind = "ci-step"
)

// Counts reports whether events of the kind record the team's work.
func (k Kind) Counts() bool {
	return k != Merge && k != Result && k != Role && k != Skipped && !k.OfCI()
}

// OfCI reports whether events of the kind hold CI results.
func (k Kind) OfCI() bool { return k == CIRun || k == CIStep }

// Outcome is how an operation ended, or what a verdict said.
type Outcome string

// The outcomes of an operation, then those of a verdict. An operation with no result yet has none.
const (
	OK       Outcome = "ok"
	Failed   Outcome = "error"
	Rejected Outcome = "rejected"
	Block    Outcome = "block"
	Pass     Outcome = "pass"
	Unknown  Outcome = "unknown"
)

// The sources that the figures treat apart.
const (
	SourceGit    = "git"
	SourceGitHub = "github"
	SourceCI     = "github-actions"
	// SourceNative is the source of an event that names none.
	SourceNative = "native"
)

const (
	// ModelSeparator joins the models of a commit that several worked on.
	ModelSeparator = history.ModelSeparator
	// SubagentPrefix starts the Agent of a subagent that is known by its id alone. See [Role].
	SubagentPrefix = "subagent:"
)

// An Event is one thing that an agent, a reviewer or a person did.
type Event struct {
	ID           string    `json:"id"`
	Time         time.Time `json:"time"`
	Kind         Kind      `json:"kind"`
	Agent        string    `json:"agent,omitempty"`
	Model        string    `json:"model,omitempty"`
	Task         string    `json:"task,omitempty"`
	Subject      string    `json:"subject,omitempty"` // the tool, file or key; a commit's subject line
	Outcome      Outcome   `json:"outcome,omitempty"`
	Detail       string    `json:"detail,omitempty"`
	Commit       string    `json:"commit,omitempty"`
	Files        []string  `json:"files,omitempty"`
	InputTokens  int64     `json:"input_tokens,omitempty"`
	OutputTokens int64     `json:"output_tokens,omitempty"`
	Ref          string    `json:"ref,omitempty"` // the event or commit that it undoes or reviews

	// Source is the format that the event was read from.
	Source string `json:"source,omitempty"`
	// Author is the name behind a commit or review, which may be a person's.
	Author string `json:"author,omitempty"`
	// Size is the number of files changed. Files lists only the first of a large change.
	Size int `json:"size,omitempty"`
	// Delegate is the skill or subagent that an operation called.
	Delegate string `json:"delegate,omitempty"`
	// Batch is shared by verdicts that were asked for together, and by calls that were rejected together.
	Batch string `json:"batch,omitempty"`
	// Conversation is the agent's own id for the conversation. It is kept for failures, rejections and verdicts.
	Conversation string `json:"conversation,omitempty"`
}

// What is kept of an event's text, in characters, and of its list of files.
const (
	maxName   = 200
	maxDetail = 300
	maxReason = 1000 // a revert's body holds its cause
	maxFiles  = 100
)

// Stored returns the event as it is kept: identified, redacted and cut to short excerpts.
func (e Event) Stored() Event {
	if e.ID == "" {
		e.ID = Digest(fmt.Sprintf("%d %q %q %d %d", e.Time.UnixNano(), []string{string(e.Kind), e.Agent, e.Model, e.Task,
			e.Subject, string(e.Outcome), e.Detail, e.Commit, e.Ref}, e.Files, e.InputTokens, e.OutputTokens))
	}
	if e.Kind != Verdict && e.Outcome != Failed && e.Outcome != Rejected {
		e.Conversation = ""
	}
	for _, key := range []*string{&e.ID, &e.Ref, &e.Batch, &e.Conversation} {
		if len(*key) > maxName || !utf8.ValidString(*key) || Redact(*key) != *key {
			*key = Digest(*key)
		}
	}
	for _, name := range []*string{&e.Agent, &e.Model, &e.Task, &e.Subject, &e.Commit, &e.Author, &e.Delegate} {
		*name = kept(*name, maxName)
	}
	if e.Kind == Revert {
		e.Detail = kept(e.Detail, maxReason)
	} else {
		e.Detail = kept(e.Detail, maxDetail)
	}
	e.Size = max(e.Size, len(e.Files))
	files := e.Files[:min(len(e.Files), maxFiles)]
	e.Files = nil
	for _, file := range files {
		e.Files = append(e.Files, kept(file, maxDetail))
	}
	if e.Source == "" {
		e.Source = SourceNative
	}
	return e
}

// kept is an excerpt that is its own excerpt, so that an event that is exported and imported stays the same.
// One pass is not enough: joining lines can bring a secret to light.
func kept(text string, limit int) string {
	const mostPasses = 5
	for range mostPasses {
		excerpt := Excerpt(text, limit)
		if excerpt == text {
			break
		}
		text = excerpt
	}
	return text
}

// Digest is a short, stable id for text.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}

// Label is the event's short name in a report: a commit's hash, or the end of its id.
func (e Event) Label() string { return e.read().Label() }

// read is the event as detectors know it.
func (e Event) read() history.Event {
	return history.Event{
		ID: e.ID, Time: e.Time, Kind: history.Kind(e.Kind), Outcome: history.Outcome(e.Outcome),
		Source: e.Source, Agent: e.Agent, Author: e.Author, Model: e.Model, Task: e.Task, Conversation: e.Conversation,
		Subject: e.Subject, Detail: e.Detail, Commit: e.Commit, Ref: e.Ref, Batch: e.Batch, Files: e.Files, Size: e.Size,
	}
}

// IsRevert reports whether a commit with this subject line is a revert.
func IsRevert(subject string) bool { return history.IsRevert(subject) }

// LookingTools names, in lower case, the tools whose calls change nothing and so are not rework.
func LookingTools() []string { return history.LookingTools() }
