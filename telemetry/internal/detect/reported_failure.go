package detect

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/check/shell"
	"dissonance/telemetry/internal/check/tasks"
	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
)

// reportedFailures finds people who keep having to say that the lint, the tests or the build fail.
func reportedFailures() Detector {
	return Detector{
		Kind: "reported-failure", MinCases: 3, Cost: costOfInterruption, Reads: Conversations, Work: history.Steps,
		Cases: failureReports, Find: findReportedFailures,
	}
}

func failureReports(h *history.History, w history.Window) (cases []Case) {
	for _, c := range h.Conversations {
		previous := ""
		for _, step := range c.Steps {
			if step.Kind != conversation.Typed || !w.Contains(step.Time) || step.Text == previous { // a message that is sent again is one
				continue
			}
			if quote, _ := reportedIn(step.Text); quote != "" {
				cases = append(cases, stepCase("", c, step, quote))
			}
			previous = step.Text
		}
	}
	slices.SortStableFunc(cases, func(a, b Case) int { return a.Time.Compare(b.Time) })
	return cases
}

func findReportedFailures(s *Survey) []Finding {
	if occurrences(s.Now[""]) < s.Min {
		return nil
	}
	f := s.finding("", "reports of a failing check")
	byPurpose := map[string][]Case{}
	for _, c := range f.Cases {
		_, purposes := reportedIn(c.Quote)
		for _, purpose := range purposes {
			byPurpose[purpose] = append(byPurpose[purpose], c)
		}
	}
	conversations := map[string]int{}
	for purpose, cases := range byPurpose {
		conversations[purpose] = occurrences(cases)
	}
	var parts, commands []string
	for i, purpose := range count.Commonest(conversations, 3) {
		n := fmt.Sprint(conversations[purpose])
		if i == 0 {
			n = count.Of(conversations[purpose], "conversation")
		}
		parts = append(parts, cmp.Or(failing()[purpose], "failing "+purpose)+" in "+n)
		if command := ownCommand(s, tasks.Purpose(purpose), byPurpose[purpose]); command != "" && (i == 0 || conversations[purpose] > 1) {
			commands = append(commands, command)
		}
	}
	f.Summary = fmt.Sprintf("People reported %s: %s%s.", count.Series(parts), count.Of(f.Count, "report"), s.before(f.Earlier))
	f.Examples = quotations(f.Cases)
	if len(commands) > 0 {
		f.Cures = []Cure{runBeforeCommit(slices.Compact(commands), editedKinds(s, f.Cases))}
	}
	return []Finding{f}
}

func failing() map[string]string {
	return map[string]string{"format": "failing format checks", "types": "failing type checks", "build": "a failing build", "ci": "failing CI"}
}

// ownCommand is the project's command for a purpose, or else the one that agents most often ran, in two conversations at least, once they were told.
func ownCommand(s *Survey, purpose tasks.Purpose, cases []Case) string {
	set := s.TasksAt(s.Window.Until)
	if command, ok := set.Own(purpose); ok {
		return command
	}
	ran := map[string]int{}
	for _, c := range s.Conversations {
		i := slices.IndexFunc(cases, func(report Case) bool { return report.Conversation == c.ID })
		if i < 0 {
			continue
		}
		seen := map[string]bool{}
		for _, step := range c.Steps {
			if step.Kind != conversation.Command || step.Outcome != conversation.OK || step.Time.Before(cases[i].Time) {
				continue
			}
			for _, command := range shell.Parse(step.Text, step.Dir) {
				line, whole := shell.Join(slices.Concat(slices.Concat(command.Via...), command.Words)...)
				if whole && command.Dir == "" && !seen[line] && slices.Contains(set.Purposes(command), purpose) {
					seen[line] = true
					ran[line]++
				}
			}
		}
	}
	if most := count.Commonest(ran, 1); len(most) == 1 && ran[most[0]] > 1 {
		return most[0]
	}
	return ""
}

// editedKinds gives globs for the kinds of source file that make up most of what was edited in the cases' conversations.
func editedKinds(s *Survey, cases []Case) (globs []string) {
	edits, all := map[string]int{}, 0
	for _, c := range s.Conversations {
		if !slices.ContainsFunc(cases, func(report Case) bool { return report.Conversation == c.ID }) {
			continue
		}
		for _, step := range c.Steps {
			if kind := path.Ext(step.Path); step.Kind == conversation.Edit && shell.Inside(step.Path) && !slices.Contains([]string{"", ".md", ".mdx", ".txt", ".rst"}, kind) {
				edits[kind]++
				all++
			}
		}
	}
	for _, kind := range count.Commonest(edits, 4) {
		if 10*edits[kind] >= all {
			globs = append(globs, "**/*"+kind)
		}
	}
	return globs
}

// runBeforeCommit is the cure for trouble that a project's own commands would have shown.
func runBeforeCommit(commands, paths []string) Cure {
	named, edit := "`"+strings.Join(commands, "` and `")+"`", "edit"
	if len(paths) > 0 {
		edit += " to `" + strings.Join(paths, "` or `") + "`"
	}
	rule := fmt.Sprintf("After your last %s, run %s before you commit. Mend what fails first, and do not take a narrower run for the whole.", edit, named)
	return Cure{
		Name: "run-first", Action: AddRule, Title: "Run " + named + " before each commit", Text: rule, Keep: 0.5,
		Checks: []check.Check{{Kind: check.RunBefore, Commands: commands, Paths: paths, Rule: rule}},
		Weakness: Weakness{
			"side effect", "This runs " + named + " before every commit, small ones too, and most of those would have been fine.",
			"Time the commands, and read the replay's stops that no trouble followed.",
		},
	}
}
