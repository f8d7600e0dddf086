package detect

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"dissonance/telemetry/internal/check/shell"
	"dissonance/telemetry/internal/check/tasks"
	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
)

// failingSteps finds a step of CI that fails on one commit after another.
func failingSteps() Detector {
	return Detector{
		Kind: "failing-step", MinCases: 3, Cost: 1.5 * costOfCommit, Reads: Runs | Commits | States, Work: history.Runs,
		Cases: failedCommits, Find: findFailingSteps, Off: needsJobs, Blind: blindToStep,
	}
}

// failedCommits gives a commit once for each step that failed on it, however many runs and jobs of a matrix did.
func failedCommits(h *history.History, w history.Window) (cases []Case) {
	seen := map[[2]string]bool{}
	for _, run := range h.FailedRuns(w) {
		for _, step := range run.Steps {
			subject := subjectOfStep(step)
			if key := [2]string{subject, run.Commit}; step.Subject != "" && !seen[key] {
				seen[key] = true
				cases = append(cases, Case{
					Subject: subject, Time: run.Time, Source: run.Source, Quote: step.Subject, Context: "failed in the job " + step.Detail,
					Commit: commitOf(h, run), Events: []*history.Event{run.Event},
				})
			}
		}
	}
	return cases
}

// commitOf gives the commit that a run tried. Of one that is only on a pull request's branch no more than the hash is known.
func commitOf(h *history.History, run history.FailedRun) *history.Commit {
	type byHash map[string]*history.Commit
	commits := history.Once(h, func() byHash {
		commits := byHash{}
		for _, k := range h.Log.All {
			commits[k.Commit] = k
		}
		return commits
	})
	if commits[run.Commit] == nil {
		commits[run.Commit] = &history.Commit{Event: history.Event{ID: run.Commit, Time: run.Time, Kind: history.Committed, Source: run.Source, Commit: run.Commit}}
	}
	return commits[run.Commit]
}

func findFailingSteps(s *Survey) (findings []Finding) {
	for _, subject := range count.Keys(s.Now) {
		if len(s.Now[subject]) < s.Min {
			continue
		}
		f := s.finding(subject, "commits on which the step failed")
		if needsJobs(s.History, history.Window{Since: s.Window.Back(EarlierWindows).Since, Until: s.Window.Since}) != "" {
			f.Earlier = nil
		}
		f.Summary = fmt.Sprintf("CI failed at the step %q on %s%s, and no rerun passed.", subject, count.Of(f.Count, "commit"), s.before(f.Earlier))
		for _, c := range f.Cases {
			f.Latest = c.example(c.Quote + ": " + c.Context)
			f.Examples = append(f.Examples, f.Latest)
		}
		if command := s.localCommand(writtenSteps(s.History, count.Last(f.Cases), s.Window.Until)); command != "" {
			f.Cures = []Cure{runBeforePush(command, nil)}
		} else {
			f.Cost = costWithoutCure(costOfCommit, f.Cases)
		}
		findings = append(findings, f)
	}
	// Those with a cure come first: a job that only gathers the results of the others fails most often.
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Or(len(b.Cures)-len(a.Cures), b.Count-a.Count) })
	return findings
}

// writtenSteps finds a case's step in the workflows of some time: in the workflow of its run, if that has it, or else in any.
func writtenSteps(h *history.History, c Case, at time.Time) (steps []tasks.NamedStep) {
	for _, run := range h.FailedRuns(history.Window{Since: c.Time, Until: c.Time.Add(1)}) {
		for _, step := range run.Steps {
			if run.Event != c.Events[0] || subjectOfStep(step) != c.Subject {
				continue
			}
			steps = h.TasksAt(at).StepsNamed(step.Detail, step.Subject)
			if own := slices.DeleteFunc(slices.Clone(steps), func(s tasks.NamedStep) bool { return s.Workflow != run.Subject }); len(own) > 0 {
				return own
			}
			return steps
		}
	}
	return nil
}

func subjectOfStep(step *history.Event) string {
	return tasks.WithoutMatrix(step.Detail) + " / " + step.Subject
}

// localCommand is the one line that the steps agree on, if all of it only builds or checks.
func (s *Survey) localCommand(steps []tasks.NamedStep) string {
	if len(steps) == 0 || slices.ContainsFunc(steps, func(step tasks.NamedStep) bool { return step.Line != steps[0].Line }) {
		return ""
	}
	line := steps[0].Line
	commands := slices.DeleteFunc(shell.Parse(line, ""), func(c shell.Command) bool { return c.Words[0] == "cd" })
	if len(commands) == 0 || !showable(line) || slices.ContainsFunc(commands, func(c shell.Command) bool {
		return !shell.Inside(c.Dir) || !harmless(s.TasksAt(s.Window.Until), c)
	}) {
		return ""
	}
	if c := commands[0]; c.Source == line && c.Dir == "" && len(c.Aside) == 0 && wholeLine(c) != "" {
		return wholeLine(c) // as other findings spell it
	}
	return line
}

// needsJobs speaks up where over a tenth of the failed runs came without their jobs.
func needsJobs(h *history.History, w history.Window) string {
	runs, without := h.FailedRuns(w), 0
	for _, run := range runs {
		if len(run.Steps) == 0 {
			without++
		}
	}
	if 10*without > len(runs) {
		return fmt.Sprintf("no jobs for %d of %s", without, count.Of(len(runs), "failed CI run"))
	}
	return ""
}

// blindToStep tells a step that no longer fails from one whose failures would no longer be seen.
func blindToStep(h *history.History, subject string, peak, w history.Window) string {
	const fewCommits = 3 // so few may all have skipped CI
	if h.Total(w, history.Runs) == 0 && h.Total(w, history.Commits) >= fewCommits {
		return "part of its review period has commits and no CI results"
	}
	if why := needsJobs(h, w); why != "" {
		return "part of its review period has " + why
	}
	cases := failedCommits(h, peak)
	i := slices.IndexFunc(cases, func(c Case) bool { return c.Subject == subject })
	if i >= 0 && len(writtenSteps(h, cases[i], peak.Until)) > 0 && len(writtenSteps(h, cases[i], w.Until)) == 0 {
		return "its step of CI was renamed or removed"
	}
	return ""
}
