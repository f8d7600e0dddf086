// Package project holds what git shows of a project beyond its events: what each commit changed,
// and the files that say how work is to be done there, as they stood at any time. It is pure.
package project

import (
	"slices"
	"time"
)

// A Patch is one commit's message and diff, redacted and cut.
type Patch struct {
	Commit string `json:"commit"`
	// Body is the message less its subject line and trailers, with its line breaks.
	Body    string   `json:"body,omitempty"`
	Changes []Change `json:"changes,omitempty"`
	// Skipped says why the diff was passed over, if it was. The changes then name paths alone, and perhaps not all.
	Skipped string `json:"skipped,omitempty"`
}

// A Change is what a commit did to one file.
type Change struct {
	Path    string `json:"path"`
	Created bool   `json:"created,omitempty"`
	Deleted bool   `json:"deleted,omitempty"`
	// From is the path that a created file was moved from, which has a change of its own. Only what differs counts as lines.
	From string `json:"from,omitempty"`
	// Generated is set for a lock file, or another that a tool writes. Its lines are counted and not kept.
	Generated bool `json:"generated,omitempty"`
	// Binary is set for a file that has no lines, or is too large to compare.
	Binary bool `json:"binary,omitempty"`
	// Plus and Minus count the lines added and removed. Added and Removed may hold only the first of them.
	Plus    int      `json:"plus,omitempty"`
	Minus   int      `json:"minus,omitempty"`
	Added   []string `json:"added,omitempty"`
	Removed []string `json:"removed,omitempty"`
}

// A State is the project's main line from one commit until the next state.
type State struct {
	Since time.Time
	// Files are the texts, by path, of the instructions files and what they import, the task
	// runners' files, the CI workflows and .dissonance.toml.
	Files map[string]string
	// Paths lists every tracked file, sorted.
	Paths []string
}

// States are a project's states, oldest first.
type States []State

// At is the state that held just before a time. It is empty before the first.
func (s States) At(t time.Time) State {
	if i, _ := slices.BinarySearchFunc(s, t, func(state State, t time.Time) int { return state.Since.Compare(t) }); i > 0 {
		return s[i-1]
	}
	return State{}
}
