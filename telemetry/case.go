package telemetry

import (
	"slices"
	"time"

	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/detect"
)

// A Case is one commit, or one step of a conversation, that shows a signal's trouble.
type Case struct {
	Time time.Time `json:"time"`
	// Quote is word for word from the commit or the step, as those were stored.
	Quote  string `json:"quote"`
	Commit string `json:"commit,omitempty"`
	// Conversation is the agent's own id for it, and Step the id of the step within it.
	// A case from a source with neither commits nor conversations has only Event.
	Conversation string `json:"conversation,omitempty"`
	Step         string `json:"step,omitempty"`
	Event        string `json:"event,omitempty"`
	// Context is what else it takes to judge the quotation, and Finding the id of the signal that it is a case of.
	Context string `json:"context,omitempty"`
	Finding string `json:"finding,omitempty"`
	// Belief is the seat's that the case shows the trouble, from 0 to 1, if it was asked. Doubted marks a case that was struck for it.
	Belief  *float64 `json:"belief,omitempty"`
	Doubted bool     `json:"doubted"`
	// Confirmed marks a case that a person has called right.
	Confirmed bool `json:"confirmed,omitempty"`
}

func newCase(finding string, c detect.Case) Case {
	made := Case{Time: c.Time.UTC(), Quote: c.Quote, Conversation: c.Conversation, Step: c.Step, Context: c.Context, Finding: finding, Confirmed: c.Confirmed}
	if c.Commit != nil {
		made.Commit = c.Commit.Commit
	}
	if made.Commit == "" && made.Step == "" {
		made.Event = c.ID()
	}
	return made
}

type (
	// A Cure is what a detector proposes.
	Cure = detect.Cure
	// A Check is one rule, as data.
	Check = check.Check
	// An Edit changes one line of the instructions.
	Edit = detect.Edit
	// A Replay is what checks would have done in the past.
	Replay = check.Replay
	// A Stop is an occasion that a replay would have stopped.
	Stop = check.Stop
	// A Narrowing is a cure's checks made to stop less.
	Narrowing = detect.Narrowing
)

// A Step is one thing that was said or done in a conversation.
type Step = conversation.Step

// A Scene is a case among the steps around it.
type Scene struct {
	Case
	// Steps is empty for a commit, and where the conversation's text is not kept.
	Steps []Step `json:"steps,omitempty"`
}

// Label is the case's short name in a report: the start of its commit's hash or of its conversation's id.
func (c Case) Label() string {
	if c.Commit == "" && c.Conversation != "" {
		return conversation.Label(c.Conversation)
	}
	return Event{ID: c.Event, Commit: c.Commit}.Label()
}

// Shown is the case as it is put to a judge: its quotation, after any context.
func (c Case) Shown() string {
	if c.Context == "" {
		return c.Quote
	}
	return c.Context + ": " + c.Quote
}

// Scenes are those of the cases that have steps around them.
func (x Explanation) Scenes() []Scene {
	return slices.DeleteFunc(slices.Clone(x.Cases), func(s Scene) bool { return len(s.Steps) == 0 })
}

// How many steps a scene shows on each side of its case. Reads that succeeded are left out.
const stepsBefore, stepsAfter = 3, 3

func (c *Census) scenes(cases []detect.Case) []Scene {
	type place struct{ conversation, step int }
	places := map[string]place{}
	for i, talk := range c.history.Conversations {
		for j, step := range talk.Steps {
			places[step.ID] = place{i, j}
		}
	}
	scenes := make([]Scene, len(cases))
	for i, found := range cases {
		scenes[i].Case = newCase("", found)
		if at, kept := places[found.Step]; kept {
			scenes[i].Steps = around(c.history.Conversations[at.conversation].Steps, at.step)
		}
	}
	return scenes
}

// around returns a step with those before and after it that the same agent took, or the person.
func around(steps []Step, at int) []Step {
	nearest := func(direction, most int) (near []Step) {
		for i := at + direction; i >= 0 && i < len(steps) && len(near) < most; i += direction {
			if s := steps[i]; s.Subagent == steps[at].Subagent && (s.Kind != conversation.Read || s.Outcome != conversation.OK) {
				near = append(near, s)
			}
		}
		return near
	}
	before := nearest(-1, stepsBefore)
	slices.Reverse(before)
	return slices.Concat(before, steps[at:at+1], nearest(+1, stepsAfter))
}
