// Package run holds the record of a run and of the decision on it, and writes
// them as a report, as Markdown and as a hand-off.
//
// The JSON of these types is a contract: fields are added, never renamed or removed.
package run

import (
	"errors"
	"time"

	"dissonance/selector"
)

// Errors that have an exit code of their own.
var (
	ErrSeatUnfilled = errors.New("the seat could not be filled")
	ErrDecided      = errors.New("no longer open to a decision")
	ErrTextChanged  = errors.New("the text is not the one that was named")
)

// Status is where a run stands.
type Status string

// The statuses of a run.
const (
	Queued       Status = "queued"
	Running      Status = "running"
	Pending      Status = "pending"
	Ratified     Status = "ratified"
	Rejected     Status = "rejected"
	Superseded   Status = "superseded"
	Quiet        Status = "quiet"
	Cancelled    Status = "cancelled"
	Done         Status = "done"
	Interrupted  Status = "interrupted"
	SeatUnfilled Status = "seat-unfilled"
	Failed       Status = "failed"
)

// Active reports whether a process is working on the run.
func (s Status) Active() bool { return s == Queued || s == Running }

// Resumable reports whether the run stopped short and can go on.
func (s Status) Resumable() bool { return s == Interrupted || s == SeatUnfilled || s == Failed }

// Protocol names a way of deliberating.
type Protocol string

// Assembly is the weekly retrospective.
const Assembly Protocol = "assembly"

// A Run is one deliberation, finished or not.
type Run struct {
	ID       string    `json:"id"`
	Protocol Protocol  `json:"protocol"`
	Project  string    `json:"project"`
	Root     string    `json:"root"`
	Status   Status    `json:"status"`
	Created  time.Time `json:"created"`
	Seed     int       `json:"seed"`
	// Due is when a scheduled run was due. If slots were missed, it is the first of them.
	Due time.Time `json:"due,omitzero"`
	// Hash is the SHA-256 of the stored Result. A decision names it.
	Hash string `json:"hash"`
	// Reason says why the run was quiet or stopped short.
	Reason string `json:"reason,omitempty"`
	// Progress is the latest news of an active run.
	Progress Progress `json:"progress,omitzero"`
	Result
	Usage    Usage     `json:"usage"`
	Decision *Decision `json:"decision,omitempty"`
	// Removals are the times that text was taken out of the run, oldest first.
	Removals []Removal `json:"removals,omitempty"`
	// Corrections are what a person's marks make of its findings. They are not stored with it: see [Run.Docket].
	Corrections []Correction `json:"corrections,omitempty"`
	// Warnings name the packages that were decided on in another run meanwhile. Only the API gives them, and they are not stored.
	Warnings []string `json:"warnings,omitempty"`
}

// Result is the text that a person decides on. Once the run is pending, only a [Removal] changes it.
type Result struct {
	Seat        Seat         `json:"seat"`
	Members     Members      `json:"members"`
	Evidence    *Evidence    `json:"evidence,omitempty"`
	Reflections []Reflection `json:"reflections,omitempty"`
	Packages    []Package    `json:"packages"`
	Objections  []Objection  `json:"objections"`
	SeatEffect  SeatEffect   `json:"seat_effect"`
	// Review is set for a protocol on demand, and Evaluation for an evaluation.
	Review     *Review     `json:"review,omitempty"`
	Evaluation *Evaluation `json:"evaluation,omitempty"`
	// Notes are what else the reader should know about how the run went.
	Notes []string `json:"notes,omitempty"`
}

// Seat is who objected. Model is empty where the built-in checks sat alone.
type Seat struct {
	Model    string        `json:"model"`
	Digest   string        `json:"digest,omitempty"`
	Tier     selector.Tier `json:"tier"`
	Lineages []string      `json:"lineages"`
	Avoided  []string      `json:"avoided,omitempty"`
	// Replaced are the models that were seated first and failed.
	Replaced []Absence `json:"replaced,omitempty"`
	// Candidates are the models that were installed when the seat was chosen.
	Candidates []Candidate `json:"candidates,omitempty"`
}

// A Candidate is a model that was weighed for the seat, and why it was or was not seated.
type Candidate struct {
	Model  string `json:"model"`
	Reason string `json:"reason"`
}

// Members is who proposed and voted. Model is empty where the playbook stood in.
type Members struct {
	Model    string   `json:"model"`
	Digest   string   `json:"digest,omitempty"`
	Lineages []string `json:"lineages,omitempty"`
	Names    []string `json:"names,omitempty"`
	// Slight marks a model too small for its votes to be trusted.
	Slight bool `json:"slight,omitempty"`
}

// An Absence is a member or a model that gave no valid reply, and why.
type Absence struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// SeatEffect compares the outcome with the control vote.
type SeatEffect struct {
	// Measured is false where no vote was held.
	Measured bool  `json:"measured"`
	Changed  bool  `json:"changed"`
	Packages []int `json:"packages,omitempty"`
}

// Usage adds up a run's model calls, failed ones too.
type Usage struct {
	Calls        int     `json:"calls"`
	PromptTokens int     `json:"prompt_tokens"`
	OutputTokens int     `json:"output_tokens"`
	ModelSeconds float64 `json:"model_seconds"`
	WallSeconds  float64 `json:"wall_seconds"`
	Dollars      float64 `json:"cost_usd"`
}

// Progress is news of a run under way.
type Progress struct {
	Step string `json:"step"`
	// Detail is who is being asked what, or a message where no model is at work.
	Detail  string  `json:"detail,omitempty"`
	Model   string  `json:"model,omitempty"`
	Tokens  int     `json:"tokens,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
	// Finished marks the last news of a call, and every message.
	Finished bool   `json:"finished,omitempty"`
	Error    string `json:"error,omitempty"`
}
