// Package telemetry turns events into a retrospective: figures and ranked signals.
//
// It is pure. The same events, settings and window give the same bytes.
package telemetry

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"dissonance/selector"
)

// A Retrospective is what happened in one project in one window.
type Retrospective struct {
	Window   Window         `json:"window"`
	Agents   []Agent        `json:"agents"`   // busiest first
	Lineages []LineageShare `json:"lineages"` // largest first
	Models   []ModelUse     `json:"models"`   // most events first
	Signals  []Signal       `json:"signals"`  // by rank

	Events        int           `json:"events"`
	LineageKnown  int           `json:"lineage_known"` // the events that the shares are over
	Tasks         Tasks         `json:"tasks"`
	Verdicts      Verdicts      `json:"verdicts"`
	Repeated      Repeated      `json:"repeated"`
	Commits       Commits       `json:"commits"`
	Reverts       Reverts       `json:"reverts"`
	Operations    Operations    `json:"operations"`
	Deliberations Deliberations `json:"deliberations"`
	// Conversations counts those with a step in the window whose text is kept.
	Conversations int `json:"conversations,omitempty"`
	// Previous is the window before. It is nil where the history does not reach it.
	Previous    *Counts      `json:"previous"`
	Days        []Day        `json:"days"`
	Coverage    []Coverage   `json:"coverage"`
	NotMeasured []Unmeasured `json:"not_measured"`
	// NotLookedFor has the kinds of signal that this window cannot show, for want of history or of diffs.
	NotLookedFor []Gap `json:"not_looked_for,omitempty"`
	// Unexplained is a sample of the messages and commits that are cases of no signal.
	Unexplained []Case `json:"-"`
}

// Hash identifies the retrospective by its content.
func (r Retrospective) Hash() string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(r) // every field has a JSON form, and a hash never refuses a write
	return hex.EncodeToString(hash.Sum(nil))
}

// Empty reports whether the window holds no events.
func (r Retrospective) Empty() bool { return r.Events == 0 }

// Tasks counts the tasks with an event in the window.
type Tasks struct {
	Total       int `json:"total"`
	WithVerdict int `json:"with_verdict"`
}

// Verdicts counts reviews by what they said.
type Verdicts struct {
	Measured bool `json:"measured"`
	Block    int  `json:"block"`
	Pass     int  `json:"pass"`
	Unknown  int  `json:"unknown"`
}

// Repeated counts, by class, the tasks with two or more rounds of review, one of them a block.
type Repeated struct {
	Total       int `json:"total"`
	Converged   int `json:"converged"`
	Suspect     int `json:"suspect"`
	Stuck       int `json:"stuck"`
	Oscillating int `json:"oscillating"`
	Open        int `json:"open"`
}

// Commits counts commits, with reverts and without merges.
type Commits struct {
	Measured bool `json:"measured"`
	Total    int  `json:"total"`
	ByAgents int  `json:"by_agents"`
}

// Reverts counts the commits that undo another.
type Reverts struct {
	Total    int `json:"total"`
	Restores int `json:"restores"` // those that undo a revert
	Resolved int `json:"resolved"` // those whose target was found
	// MedianLatencySeconds runs from target to revert. It is nil where no target was found.
	MedianLatencySeconds *float64 `json:"median_latency_seconds"`
}

// Operations counts tool calls.
type Operations struct {
	Measured   bool `json:"measured"`
	Total      int  `json:"total"`
	Errors     int  `json:"errors"`
	Rejections int  `json:"rejections"`
}

// Deliberations counts councils, critiques and the like.
type Deliberations struct {
	Measured bool `json:"measured"`
	Total    int  `json:"total"`
}

// Counts are the main figures of a day or of an earlier window.
type Counts struct {
	Commits    int `json:"commits"`
	Reverts    int `json:"reverts"`
	Operations int `json:"operations"`
	Errors     int `json:"errors"`
	Rejections int `json:"rejections"`
	Blocks     int `json:"blocks"`
	Passes     int `json:"passes"`
}

// A Day is the part of one UTC day that lies in the window.
type Day struct {
	Date string `json:"date"`
	Counts
}

// Coverage is what one source gave in the window, and what of it could not be read.
type Coverage struct {
	Source  string   `json:"source"`
	Events  int      `json:"events"`
	Skipped int      `json:"skipped"`
	Reasons []string `json:"reasons,omitempty"` // file, line and cause of the first three skipped
}

// Unmeasured is a figure that no source reports, and how to record it.
type Unmeasured struct {
	Figure string `json:"figure"`
	How    string `json:"how"`
}

// A Gap is some kinds of signal that could not be looked for, and why.
type Gap struct {
	Kinds []string `json:"kinds"`
	Why   string   `json:"why"`
}

// Agent is one agent's work in the window. People and dependency bots are not agents.
type Agent struct {
	Name       string `json:"name"`
	Operations int    `json:"operations"`
	Errors     int    `json:"errors"`
	Rejections int    `json:"rejections"`
	Commits    int    `json:"commits"`
	Reverted   int    `json:"reverted"` // its commits that were reverted in the window
	Verdicts   int    `json:"verdicts"` // verdicts that it gave
	Turns      int    `json:"turns"`
}

// LineageShare is a lineage's part, from 0 to 1, of the events whose lineage is known.
type LineageShare struct {
	Name  string  `json:"name"`
	Share float64 `json:"share"`
}

// ModelUse is how much one model name was used.
type ModelUse struct {
	Name         string `json:"name"`
	Events       int    `json:"events"`
	InputTokens  int64  `json:"input_tokens"`
	OutputTokens int64  `json:"output_tokens"`
	// Cosigned counts those of its events that name another model first.
	Cosigned int `json:"cosigned,omitempty"`
}

// Team is the models that the window's events name, as the selector takes them.
func (r Retrospective) Team() (team []selector.Use) {
	for _, model := range r.Models {
		team = append(team, selector.Use{Model: model.Name, Events: model.Events, Cosigned: model.Cosigned})
	}
	return team
}
