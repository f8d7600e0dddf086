package history

import (
	"time"

	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/check/tasks"
	"dissonance/telemetry/internal/project"
)

// Evaluator judges checks on the history's conversations and commits.
func (h *History) Evaluator() *check.Evaluator {
	return Once(h, func() *check.Evaluator {
		past := check.History{Conversations: h.Conversations, States: h.States}
		for _, k := range h.Log.All {
			if k.Kind == Committed {
				past.Commits = append(past.Commits, check.Commit{Patch: k.changes(), Time: k.Time, Subject: k.Title()})
			}
		}
		return check.NewEvaluator(past)
	})
}

// changes is the commit's patch, or what its event says where that was not read.
func (c *Commit) changes() project.Patch {
	patch := c.Patch
	patch.Commit = c.Commit
	if len(patch.Changes) == 0 {
		patch.Changes = make([]project.Change, max(c.Size, len(c.Files)))
		for i, file := range c.Files {
			patch.Changes[i].Path = file
		}
	}
	return patch
}

// TasksAt are the project's own tasks and commands just before a time.
func (h *History) TasksAt(t time.Time) *tasks.Set {
	sets := Once(h, func() map[time.Time]*tasks.Set { return map[time.Time]*tasks.Set{} })
	state := h.States.At(t)
	if sets[state.Since] == nil {
		sets[state.Since] = tasks.Read(state.Files, state.Paths...)
	}
	return sets[state.Since]
}
