// Package telemetry turns events into a retrospective: figures and ranked signals.
//
// It is pure. The same events, settings and window give the same bytes.
package telemetry

import "time"

// Window is the half-open period [Since, Until).
type Window struct {
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
}

// A Retrospective is what happened in one project in one window.
type Retrospective struct {
	Window   Window         `json:"window"`
	Agents   []Agent        `json:"agents"`   // busiest first
	Lineages []LineageShare `json:"lineages"` // largest first
	Models   []ModelUse     `json:"models"`   // most events first
	Signals  []Signal       `json:"signals"`  // by rank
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
}
