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
	return tasksOfClass(history.Stuck, "blocked in each of the last three rounds of review", func(tasks string) []Cure {
		return []Cure{{
			Name: "escalate", Action: AddRule, Title: "Hand a task to a person after its second block",
			Text: "When a review blocks a task for the second time, do not submit it again. " +
				"Write down what the reviewer wants, what was tried and where you differ, and ask a person. " + tasks + " went on being blocked.",
			Weakness: Weakness{
				"symptom not cause", "Escalating ends the loop, but not the unclear task or unclear review behind it.",
				"Read the blocks on " + tasks + " and see whether they repeat one demand or keep adding new ones.",
			},
		}, {
			Name: "complete-review", Action: AddRule, Title: "A block lists everything needed to pass",
			Text: "A review that blocks must list all that is needed to pass, each point with a way to check it. " +
				"A later round may block only on those points or on newly changed code. " + tasks + " met block after block.",
			Weakness: Weakness{
				"side effect", "A reviewer who finds a real fault late could no longer block on it.",
				"See whether the later blocks on " + tasks + " found real faults.",
			},
		}}
	})
}

func oscillatingTasks() Detector {
	return tasksOfClass(history.Oscillating, "blocked again after passing review", func(tasks string) []Cure {
		return []Cure{{
			Name: "cite-the-change", Action: AddRule, Title: "A block after a pass says what changed",
			Text: "A reviewer who blocks a task that has already passed must cite the new commit that broke it, or the check that " +
				"the earlier review missed, and add that check to the review list. " + tasks + " passed and then met a block.",
			Weakness: Weakness{
				"unverified assumption", "A block after a pass is healthy when new work came in between.",
				"See whether the reviewed commit changed between the pass and the block of " + tasks + ".",
			},
		}}
	})
}

func suspectTasks() Detector {
	return tasksOfClass(history.Suspect, "passed after a block with no rework, or passed and then reverted", func(tasks string) []Cure {
		return []Cure{{
			Name: "show-rework", Action: AddRule, Title: "No pass after a block without the rework named",
			Text: "A reviewer may pass a task that was blocked only by naming the commit that answers each point of the block, or by " +
				"saying why the block was wrong. The passes of " + tasks + " had no rework behind them or did not last.",
			Weakness: Weakness{
				"faulty instrument", "Rework that was not recorded looks the same as none.",
				"Look for commits between the block and the pass of " + tasks + ".",
			},
		}}
	})
}

// tasksOfClass finds the tasks whose reviews went one unhealthy way. A case is a task, at its latest verdict.
// Its cures name the first few tasks. Only a stuck one has cost enough to deserve them alone.
func tasksOfClass(class history.Class, meaning string, cures func(tasks string) []Cure) Detector {
	const fewestTasks = 3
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
			f := describeTasks(s, class, meaning)
			if class == history.Stuck || f.Count >= fewestTasks {
				f.Cures = cures(firstRefs(f))
			}
			return []Finding{f}
		},
	}
}

func firstRefs(f Finding) string {
	var refs []string
	for _, example := range count.First(f.Examples, 3) {
		refs = append(refs, example.Ref)
	}
	if f.Count > len(refs) {
		refs = append(refs, "others")
	}
	return count.Series(refs)
}

func ofClass(tasks []history.Classed, class history.Class) []history.Classed {
	return slices.DeleteFunc(slices.Clone(tasks), func(t history.Classed) bool { return t.Class != class })
}

// taskCase quotes the reason for the last block, or else the task's name.
func taskCase(t history.Task) Case {
	latest := &t.Latest().Event
	c := Case{Time: latest.Time, Source: latest.Source, Quote: t.Name, Conversation: latest.Conversation, Events: t.Verdicts()}
	if block := lastReason(t); block != nil {
		c.Context, c.Quote = t.Name, block.Detail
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
	f.Earlier = s.perWindow(s.Earlier(""), func(bucket history.Bucket) bool {
		return history.Verdicts(bucket) && (bucket.Outcome == history.Block || bucket.Outcome == history.Pass)
	})
	f.Summary = fmt.Sprintf("%s%s: %s.", count.Of(f.Count, string(class)+" task"), s.before(f.Earlier), meaning)
	all := s.TasksIn(s.Window)
	tasks := slices.DeleteFunc(ofClass(all, class), func(t history.Classed) bool { return !s.stands(taskCase(t.Task)) })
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
