package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"dissonance/telemetry/internal/check/shell"
	"dissonance/telemetry/internal/check/tasks"
)

// runBefore finds each commit or push that went through after an edit to the check's paths since the one before.
func (e *Evaluator) runBefore(c Check) func([]act) []Occasion {
	wanted := parseAll(c.Commands)
	return func(acts []act) (found []Occasion) {
		edit, file := -1, ""
		for i, a := range acts {
			if edited := e.edited(c, a); edited != "" {
				edit, file = i, edited
			}
			if edit < 0 || !a.went() || !a.does(cmp.Or(c.Before, BeforeCommit)) {
				continue
			}
			o, since := a.occasion(), acts[edit+1:i]
			o.Missing = e.missing(c, wanted, since, a)
			if o.Missing != nil {
				o.Stopped, o.Why, o.edit = true, e.whyMissing(o.Missing, file, since, a), acts[edit].step.ID
				o.Made = e.made(acts[i:], file)
			}
			found, edit = append(found, o), -1
		}
		return found
	}
}

// made finds the commit of the first of some acts: one that changed the file, from when that step began until the next did.
func (e *Evaluator) made(acts []act, file string) string {
	const slack, longest = 2 * time.Second, 10 * time.Minute
	began := acts[0].step.Time
	ended := began.Add(longest)
	if next := slices.IndexFunc(acts, func(a act) bool { return a.step != acts[0].step }); next >= 0 && acts[next].step.Time.Before(ended) {
		ended = acts[next].step.Time
	}
	return e.commitOf(file, began.Add(-slack), ended.Add(slack))
}

func parseAll(lines []string) (parsed [][]shell.Command) {
	for _, line := range lines {
		parsed = append(parsed, shell.Parse(line, ""))
	}
	return parsed
}

// edited gives a file of the check's that the act changed. Where the check names no paths, a command
// counts only if it changed a tracked file, and not if it wrote a log or cleared a scratch file away.
func (e *Evaluator) edited(c Check, a act) string {
	for _, file := range a.Writes {
		if a.end != failed && a.end != skipped && !a.away && c.Covers(file) && (a.isEdit() || len(c.Paths) > 0 || e.tracked(file, a.step.Time)) {
			return file
		}
	}
	return ""
}

// missing lists the commands that had not passed in the acts before a commit or push. A result that is not known counts as
// a pass. In the commit's own line a command counts if the commit waits for it to pass, or if it only formats.
func (e *Evaluator) missing(c Check, wanted [][]shell.Command, since []act, moment act) (missing []string) {
	set := e.Tasks(moment.step.Time)
	ran := commandsOf(since, func(a act) bool {
		if a.step == moment.step && !slices.Contains(moment.Gates, a.place) {
			return slices.Equal(set.Purposes(a.Command), []tasks.Purpose{tasks.Format})
		}
		return a.end == passed || a.end == open
	})
	for i, line := range wanted {
		if !set.CoversAll(ran, line) {
			missing = append(missing, c.Commands[i])
		}
	}
	return missing
}

func commandsOf(acts []act, counts func(act) bool) (commands []shell.Command) {
	for _, a := range acts {
		if !a.isEdit() && !a.away && !a.Idle() && counts(a) {
			commands = append(commands, a.Command)
		}
	}
	return commands
}

func (e *Evaluator) whyMissing(missing []string, file string, since []act, moment act) string {
	why := fmt.Sprintf("%s had not passed since the edit to %s", list(missing, "and"), code(file))
	set := e.Tasks(moment.step.Time)
	among := func(counts func(act) bool) bool {
		ran := commandsOf(since, counts)
		return len(ran) > 0 && slices.ContainsFunc(missing, func(line string) bool { return set.Covers(ran, line) })
	}
	switch {
	case among(func(a act) bool { return a.step == moment.step && !a.Is("git") }):
		return why + ", and the line goes on whether or not it passes"
	case among(func(a act) bool { return a.end == failed }):
		return why + ", and a run had failed"
	}
	return why
}
