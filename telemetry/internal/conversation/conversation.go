// Package conversation holds what is kept of the talk between a person and an agent: an ordered list of steps.
//
// It is pure. File contents are never part of a step, and paths are relative to the project.
package conversation

import (
	"cmp"
	"slices"
	"time"
)

// Kind is what a step did.
type Kind string

// The kinds of step.
const (
	// Typed is a message that a person wrote. What a harness, hook, skill or script wrote in their name is no step.
	Typed Kind = "typed"
	// Command is a shell command that an agent ran.
	Command Kind = "command"
	// Read is a path that an agent read or searched, and Edit one that it changed, made or removed.
	Read Kind = "read"
	Edit Kind = "edit"
	// Call is a skill or slash command, or any other tool's call that failed or was rejected.
	Call Kind = "call"
	// Reply is the end of what the agent said before the person spoke, or before the conversation ended.
	Reply Kind = "reply"
)

// Outcome is how a step ended. It is empty for a message, and for a call with no result.
type Outcome string

// The outcomes.
const (
	OK       Outcome = "ok"
	Failed   Outcome = "error"
	Rejected Outcome = "rejected"
)

// A Step is one thing that was said or done.
type Step struct {
	// ID is the same wherever the step is repeated. A tool call's step has the id of its event,
	// followed by "#2", "#3" and so on for the further paths of a call that names several.
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	Kind Kind      `json:"kind"`
	// Text is the message, the command, the end of the reply, or the name of the skill.
	Text    string  `json:"text,omitempty"`
	Path    string  `json:"path,omitempty"`
	Tool    string  `json:"tool,omitempty"`
	Outcome Outcome `json:"outcome,omitempty"`
	// Failure is the telling lines of what a failed step printed.
	Failure string `json:"failure,omitempty"`
	// Dir is where a command started: empty at the project's root, and absolute or under ~ outside the project.
	Dir string `json:"dir,omitempty"`
	// Branch is the branch that a command or edit was made on, where the transcript says.
	Branch string `json:"branch,omitempty"`
	// Subagent is the id of the subagent that took the step. It is empty for the main agent and the person.
	Subagent string `json:"subagent,omitempty"`
}

// A Conversation is steps in order of time, under the agent's own id for it. A subagent's steps are its parent's.
type Conversation struct {
	ID string `json:"conversation"`
	// Source is the format that it was read from.
	Source string `json:"source"`
	Steps  []Step `json:"steps"`
}

// Join makes whole conversations of parts, oldest first. A step that several parts hold,
// as those of a resumed or forked conversation do, counts once, where it came first.
func Join(parts []Conversation) []Conversation {
	parts = slices.DeleteFunc(slices.Clone(parts), func(part Conversation) bool { return len(part.Steps) == 0 })
	slices.SortStableFunc(parts, func(a, b Conversation) int {
		return cmp.Or(a.Start().Compare(b.Start()), a.End().Compare(b.End()), cmp.Compare(a.ID, b.ID))
	})
	type place struct{ conversation, step int }
	var joined []Conversation
	byID, seen := map[string]int{}, map[string]place{}
	for _, part := range parts {
		for _, step := range part.Steps {
			if at, known := seen[step.ID]; known {
				joined[at.conversation].Steps[at.step].complete(step)
				continue
			}
			i, known := byID[part.ID]
			if !known {
				i, byID[part.ID] = len(joined), len(joined)
				joined = append(joined, Conversation{ID: part.ID, Source: part.Source})
			}
			seen[step.ID] = place{i, len(joined[i].Steps)}
			joined[i].Steps = append(joined[i].Steps, step)
		}
	}
	for _, c := range joined {
		slices.SortStableFunc(c.Steps, func(a, b Step) int { return a.Time.Compare(b.Time) })
	}
	return joined
}

// complete takes the result from another sighting of the step, if this one was cut off before it.
func (s *Step) complete(other Step) {
	if s.Outcome == "" {
		s.Outcome, s.Failure = other.Outcome, other.Failure
	}
}

// Start is the time of the first step. There must be one.
func (c Conversation) Start() time.Time { return c.Steps[0].Time }

// End is the time of the last step. There must be one.
func (c Conversation) End() time.Time { return c.Steps[len(c.Steps)-1].Time }
