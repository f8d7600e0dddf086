// Package history holds a project's past in the shapes that detectors read: commits linked to their
// reverts, tasks with their rounds of review, failed calls, conversations and totals. It is pure.
package history

import (
	"slices"
	"time"

	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/project"
)

// Day is the length of a UTC day.
const Day = 24 * time.Hour

// Window is the half-open period [Since, Until).
type Window struct{ Since, Until time.Time }

// Length is the time from its start to its end.
func (w Window) Length() time.Duration { return w.Until.Sub(w.Since) }

// Back is the window of the same length that lies n windows earlier.
func (w Window) Back(n int) Window {
	for range n {
		w = Window{w.Since.Add(-w.Length()), w.Since}
	}
	return w
}

// Contains reports whether t is in the window.
func (w Window) Contains(t time.Time) bool { return !t.Before(w.Since) && t.Before(w.Until) }

// Material is what there is to read beside the events.
type Material struct {
	// Conversations are whole, so their steps may lie outside the period that was asked for.
	Conversations []conversation.Conversation
	// Patches are by the full hash of their commits.
	Patches map[string]project.Patch
	States  project.States
	Marks   Marks
	// Unseen says why some of the period's conversations cannot be read. It is empty if all can.
	Unseen string
}

// A History is what is known of a project over some windows. Fill it, call [History.Link], then read it.
type History struct {
	Material
	Log Log
	// Failures, Rejections and Deliberations are in the order in which they were added.
	// A failure from before the window under review may have no more than its id, time, source, tool and message.
	Failures, Rejections, Deliberations []*Event
	// Tasks are those that were reviewed in two rounds or more, one of them a block.
	Tasks []Task
	// ActiveTasks counts the tasks with any event in the window under review.
	ActiveTasks int
	// Lineages are those that settings give to models' names.
	Lineages map[string][]string

	reviewed Task     // the task whose verdicts are arriving
	results  []*Event // of CI
	totals   map[Window]map[Bucket]int
	sources  []string
	memo     *memo
}

// New starts an empty history.
func New(lineages map[string][]string) *History {
	return &History{Lineages: lineages, totals: map[Window]map[Bucket]int{}, memo: &memo{}}
}

// Add takes an event that is more than a count. A commit that a revert names may be of any age.
func (h *History) Add(e Event) {
	switch {
	case e.Kind == Committed || e.Kind == Revert || e.Kind == Merge:
		h.Log.All = append(h.Log.All, newCommit(e))
	case e.Kind == CIRun || e.Kind == CIStep:
		h.results = append(h.results, &e)
	case e.Kind == Operation && e.Outcome == Failed:
		h.Failures = append(h.Failures, &e)
	case e.Kind == Operation && e.Outcome == Rejected:
		h.Rejections = append(h.Rejections, &e)
	}
}

// Link ends the filling: it ties reverts to their targets, and commits to their patches.
func (h *History) Link() {
	h.closeTask()
	h.Log.link()
	for _, c := range h.Log.All {
		c.Patch = h.Patches[c.Commit]
	}
}

// AsOf is the history without the reverts and reviews that were still to come at a time.
// Those are what can change how an earlier event is read.
func (h *History) AsOf(t time.Time) *History {
	then := *h
	then.Log.Reverts = slices.DeleteFunc(slices.Clone(h.Log.Reverts), func(c *Commit) bool { return !c.Time.Before(t) })
	then.Tasks = nil
	for _, task := range h.Tasks {
		if future := slices.IndexFunc(task.Rounds, func(r Round) bool { return !r[0].Time.Before(t) }); future >= 0 {
			task.Rounds = task.Rounds[:future]
		}
		if task.repeated() {
			then.Tasks = append(then.Tasks, task)
		}
	}
	return &then
}

// A memo keeps one value of each type.
type memo struct{ values []any }

// Once computes a value of a detector's own type once for a history, however many windows it is asked about.
// The value must not rest on reverts or reviews, since [History.AsOf] shares it.
func Once[T any](h *History, compute func() T) T {
	for _, value := range h.memo.values {
		if known, ok := value.(T); ok {
			return known
		}
	}
	value := compute()
	h.memo.values = append(h.memo.values, value)
	return value
}
