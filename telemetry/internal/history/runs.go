package history

import (
	"cmp"
	"slices"
)

// A FailedRun is a run of CI that failed, and passed in no other attempt. Its Subject is its workflow, where that is known.
type FailedRun struct {
	*Event
	// Steps has the step at which each job failed, as its Subject, with the job as its Detail. It is empty if the jobs were not read.
	Steps []*Event
}

// FailedRuns gives those that began in a window, in order of time.
func (h *History) FailedRuns(w Window) (runs []FailedRun) {
	for _, run := range Once(h, h.linkRuns) {
		if w.Contains(run.Time) {
			runs = append(runs, run)
		}
	}
	return runs
}

func (h *History) linkRuns() (runs []FailedRun) {
	slices.SortFunc(h.results, func(a, b *Event) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.ID, b.ID)) })
	passed, steps := map[string]bool{}, map[string][]*Event{}
	for _, e := range h.results {
		if e.Kind == CIStep {
			steps[e.Ref] = append(steps[e.Ref], e)
		} else if e.Outcome != Failed {
			passed[e.Ref] = true
		}
	}
	for _, e := range h.results {
		if e.Kind == CIRun && !passed[e.Ref] {
			runs = append(runs, FailedRun{e, steps[e.Ref]})
		}
	}
	return runs
}
