package detect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
	"dissonance/telemetry/internal/redact"
)

func stuckTasks() Detector {
	return tasksOfClass(history.Stuck, "blocked in each of the last three rounds of review")
}

func oscillatingTasks() Detector {
	return tasksOfClass(history.Oscillating, "blocked again after passing review")
}

func suspectTasks() Detector {
	return tasksOfClass(history.Suspect, "passed after a block with no rework, or passed and then reverted")
}

// tasksOfClass finds the tasks whose reviews went one unhealthy way. A case is a task, at its latest verdict.
func tasksOfClass(class history.Class, meaning string) Detector {
	return Detector{
		Kind: string(class), MinCases: 1, Cost: costOfReview, Reads: Reviews | Commits, Work: history.Verdicts,
		Cases: func(h *history.History, w history.Window) (cases []Case) {
			for _, t := range ofClass(h.TasksIn(w), class) {
				cases = append(cases, taskCase(t.Task))
			}
			slices.SortStableFunc(cases, func(a, b Case) int { return a.Time.Compare(b.Time) })
			return cases
		},
		Find: func(s *Survey) []Finding {
			if len(s.Now[""]) < s.Min {
				return nil
			}
			return []Finding{describeTasks(s, class, meaning)}
		},
	}
}

func ofClass(tasks []history.Classed, class history.Class) []history.Classed {
	return slices.DeleteFunc(slices.Clone(tasks), func(t history.Classed) bool { return t.Class != class })
}

// taskCase quotes the reason for the last block, or else the task's name.
func taskCase(t history.Task) Case {
	latest := &t.Latest().Event
	c := Case{Time: latest.Time, Source: latest.Source, Quote: t.Name, Conversation: latest.Conversation, Events: t.Verdicts()}
	if block := lastReason(t); block != nil {
		c.Quote = block.Detail
	}
	return c
}

func lastReason(t history.Task) *history.Event {
	for _, v := range slices.Backward(t.Verdicts()) {
		if v.Outcome == history.Block && v.Detail != "" {
			return v
		}
	}
	return nil
}

func describeTasks(s *Survey, class history.Class, meaning string) Finding {
	f := s.finding("", string(class)+" tasks")
	f.Earlier = s.perWindow(s.Earlier(""), func(t history.Tally) bool {
		return history.Verdicts(t) && (t.Outcome == history.Block || t.Outcome == history.Pass)
	})
	f.Summary = fmt.Sprintf("%s%s: %s.", count.Of(f.Count, string(class)+" task"), s.before(f.Earlier), meaning)
	all := s.TasksIn(s.Window)
	tasks := ofClass(all, class)
	slices.SortStableFunc(tasks, func(a, b history.Classed) int { return len(b.Rounds) - len(a.Rounds) })
	shown := func(v *history.Event, text string) Example {
		return Example{Ref: v.Task, Time: v.Time, Agent: v.Agent, Text: redact.Clip(text, longestExample)}
	}
	var verdicts []*history.Event
	for _, t := range tasks {
		verdicts = append(verdicts, t.Verdicts()...)
		if block := lastReason(t.Task); block != nil {
			f.Cause = cmp.Or(f.Cause, new(shown(block, block.Detail)))
		}
		f.Examples = append(f.Examples, shown(&t.Latest().Event, strings.TrimSuffix(t.Name+": "+t.Story()+"; "+t.Why, "; ")))
	}
	slices.SortStableFunc(verdicts, func(a, b *history.Event) int { return a.Time.Compare(b.Time) })
	f.restOn(verdicts)
	latest := count.Last(verdicts)
	f.Latest = shown(latest, latest.Task+": "+string(latest.Outcome))
	if healthy := len(ofClass(all, history.Converged)); healthy > f.Count {
		f.Against = []Example{{Ref: "repeated", Text: fmt.Sprintf("%d other tasks were blocked, reworked and passed", healthy)}}
	}
	return f
}
