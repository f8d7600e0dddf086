package detect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/check/shell"
	"dissonance/telemetry/internal/check/tasks"
	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
	"dissonance/telemetry/internal/layout"
	"dissonance/telemetry/internal/remark"
)

// reportedFailures finds people who keep having to say that the lint, the tests or the build fail.
func reportedFailures() Detector {
	return Detector{
		Kind: "reported-failure", MinCases: 3, Cost: costOfInterruption, Reads: Conversations, Work: history.Steps,
		Cases: failureReports, Find: findReportedFailures,
	}
}

func failureReports(h *history.History, w history.Window) (cases []Case) {
	for _, m := range messagesIn(h, w) {
		if reports := m.Failures(); len(reports) > 0 {
			cases = append(cases, m.caseOf("", reports[0].Quote))
		}
	}
	return cases
}

func findReportedFailures(s *Survey) []Finding {
	if occurrences(s.Now[""]) < s.Min {
		return nil
	}
	f := s.finding("", "reports of a failing check")
	reports, failing := s.messagesBehind(f.Cases), poll{}
	for _, m := range reports {
		for _, report := range m.Failures() {
			failing.add(report.Name, m.in.ID)
		}
	}
	var parts, commands []string
	for i, name := range count.First(failing.agreed(1), 3) {
		n := fmt.Sprint(len(failing[name]))
		if i == 0 {
			n = count.Of(len(failing[name]), "conversation")
		}
		parts = append(parts, failingCheck(name)+" in "+n)
		if name != remark.CI && name != remark.EndToEnd && len(failing[name]) > 1 {
			commands = append(commands, s.commandFor(tasks.Purpose(name), reports))
		}
	}
	if len(commands) == 0 && len(failing[remark.CI]) > len(failing[remark.EndToEnd])+1 {
		commands = s.commandsRunAfter(reports)
	}
	f.Summary = fmt.Sprintf("People reported %s: %s%s.", count.Series(parts), count.Of(f.Count, "report"), s.before(f.Earlier))
	f.Question = "Does this message say that tests, lint, a build or CI fail, or ask to fix them?"
	f.Examples, f.Cures = quotations(f.Cases), s.runFirst(commands, f.Cases)
	if suite := s.suiteAtFault(reports); suite != "" {
		f.Cures = []Cure{runBeforePush(suite, editedKinds(s, f.Cases))}
	}
	if len(f.Cures) == 0 {
		f.Cost = costWithoutCure(costOfInterruption, f.Cases)
	}
	return []Finding{f}
}

func failingCheck(name string) string {
	return cmp.Or(map[string]string{
		"format": "failing format checks", "types": "failing type checks", "build": "a failing build",
		remark.CI: "failing CI", remark.EndToEnd: "failing end-to-end tests",
	}[name], "failing "+name)
}

// suiteAtFault is a test task that the usual one leaves out, such as test:acceptance, if most conversations were about it:
// people named it, or agents then ran it or opened its files. End-to-end tests are not offered, since they seldom run on every machine.
func (s *Survey) suiteAtFault(reports []message) string {
	set, about, all := s.TasksAt(s.Window.Until), poll{}, map[string]bool{}
	usual, _ := set.Own(tasks.Tests)
	for _, task := range set.All() {
		suite := strings.TrimLeft(strings.TrimPrefix(task.Name, "test"), ":-_")
		if !strings.HasPrefix(task.Name, "test") || len(suite) < 5 || strings.Contains(suite, "e2e") || suite == "watch" || set.Covers(shell.Parse(usual, ""), task.Invocation) {
			continue
		}
		touches := func(step conversation.Step) bool {
			named := step.Text + step.Path
			return step.Kind != conversation.Reply && strings.Contains(named, suite) && strings.Contains(named, "test")
		}
		for _, m := range reports {
			all[m.in.ID] = true
			if strings.Contains(m.Text, suite) || slices.ContainsFunc(m.answer(), touches) {
				about.add(task.Invocation, m.in.ID)
			}
		}
	}
	return cmp.Or(about.agreed(len(all)/2 + 1)...)
}

// commandFor is the project's command for a purpose, or else the one that agents ran in two conversations at least, once they were told.
func (s *Survey) commandFor(purpose tasks.Purpose, told []message) string {
	if command, ok := s.TasksAt(s.Window.Until).Own(purpose); ok {
		return command
	}
	return cmp.Or(s.ranFor(purpose, told).agreed(2)...)
}

// commandsRunAfter gives the project's commands for the purposes that agents turned to, in two conversations at least, once they were told.
func (s *Survey) commandsRunAfter(told []message) (commands []string) {
	for _, purpose := range []tasks.Purpose{tasks.Format, tasks.Lint, tasks.Types, tasks.Tests} {
		anyCommand := poll{}
		for _, conversations := range s.ranFor(purpose, told) {
			for id := range conversations {
				anyCommand.add(string(purpose), id)
			}
		}
		if len(anyCommand.agreed(2)) > 0 {
			commands = append(commands, s.commandFor(purpose, told))
		}
	}
	return commands
}

// ranFor counts the commands for a purpose that passed at the project's root in answer to messages.
func (s *Survey) ranFor(purpose tasks.Purpose, told []message) poll {
	set, ran := s.TasksAt(s.Window.Until), poll{}
	for _, m := range told {
		for _, step := range m.answer() {
			if step.Kind != conversation.Command || step.Outcome != conversation.OK {
				continue
			}
			for _, c := range shell.Parse(step.Text, step.Dir) {
				if line := wholeLine(c); c.Dir == "" && line != "" && slices.Contains(set.Purposes(c), purpose) {
					ran.add(line, m.in.ID)
				}
			}
		}
	}
	return ran
}

// wholeLine is a command with its wrappers, or nothing if it cannot be written whole.
func wholeLine(c shell.Command) string {
	line, whole := shell.Join(slices.Concat(slices.Concat(c.Via...), c.Words)...)
	// A wrapper's "--" is not among its words.
	if whole && showable(line) && (len(c.Via) == 0 || strings.Contains(c.Source, line)) {
		return line
	}
	return ""
}

// runFirst is the cure for trouble that a project's own commands would have shown.
func (s *Survey) runFirst(candidates []string, cases []Case) []Cure {
	edited := editedKinds(s, cases)
	commands := slices.DeleteFunc(s.fewestOf(candidates), func(command string) bool { return !s.readsAny(command, edited) })
	if len(commands) == 0 {
		return nil
	}
	return []Cure{runBeforeCommit(commands, s.readBy(commands, edited))}
}

// fewestOf leaves out a command that another includes.
func (s *Survey) fewestOf(candidates []string) (commands []string) {
	includes := func(a, b string) bool { return a == b || s.TasksAt(s.Window.Until).Covers(shell.Parse(a, ""), b) }
	for _, command := range candidates {
		if command != "" && !slices.ContainsFunc(commands, func(other string) bool { return includes(other, command) }) {
			commands = append(slices.DeleteFunc(commands, func(other string) bool { return includes(command, other) }), command)
		}
	}
	return commands
}

// editedKinds gives globs for the kinds of source file that make up most of what was edited in the cases' conversations.
func editedKinds(s *Survey, cases []Case) (globs []string) {
	for _, kind := range layout.Kinds(s.editedIn(cases)) {
		globs = append(globs, "**/*"+kind)
	}
	return globs
}

// editedIn gives the project's files that were edited in the cases' conversations, each once for each of them.
func (s *Survey) editedIn(cases []Case) (files []string) {
	for _, c := range s.Conversations {
		if slices.ContainsFunc(cases, func(one Case) bool { return one.Conversation == c.ID }) {
			files = append(files, editedBy(c.Steps)...)
		}
	}
	return files
}

func editedBy(steps []conversation.Step) (files []string) {
	for _, step := range steps {
		if step.Kind == conversation.Edit && step.Outcome == conversation.OK && shell.Inside(step.Path) && showable(step.Path) {
			files = append(files, step.Path)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(files)))
}

// runBeforeCommit is the cure of running commands before each commit that follows an edit to some paths.
func runBeforeCommit(commands, paths []string) Cure {
	named, edit := spans(commands, "and"), "edit"
	if len(paths) > 0 {
		edit += " to " + spans(paths, "or")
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

// runBeforePush is runBeforeCommit for a command that is too slow for each commit.
func runBeforePush(command string, paths []string) Cure {
	cure, reword := runBeforeCommit([]string{command}, paths), strings.NewReplacer("you commit", "you push", "each commit", "each push", "every commit", "every push")
	cure.Title, cure.Text, cure.Weakness.Text = reword.Replace(cure.Title), reword.Replace(cure.Text), reword.Replace(cure.Weakness.Text)
	cure.Checks[0].Before, cure.Checks[0].Rule = check.BeforePush, cure.Text
	return cure
}
