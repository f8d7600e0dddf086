package detect

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/check/shell"
	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
	"dissonance/telemetry/internal/misstep"
)

// wrongTries finds a command or path that agents keep trying before they find the one that works.
func wrongTries() Detector {
	return Detector{
		Kind: "wrong-first-try", MinCases: 3, Cost: costOfCommit, Reads: Conversations | States, Work: history.Steps,
		Cases: wrongTryCases, Find: findWrongTries,
	}
}

// A wrongTry is a misstep as a case.
type wrongTry struct {
	misstep.Misstep
	Case Case
}

func wrongTriesIn(h *history.History, w history.Window) []wrongTry {
	all := history.Once(h, func() (tries []wrongTry) {
		for _, c := range h.Conversations {
			for _, m := range misstep.In(c, h.States) {
				subject := m.Wrong
				if m.Kind == misstep.Subfolder || m.Kind == misstep.Quoting { // one habit, whatever the path
					subject = "(" + string(m.Kind) + ")"
				}
				tries = append(tries, wrongTry{m, stepCase(subject, c, m.Step, cmp.Or(lineWith(m.Step.Text, m.Wrong), m.Step.Path))})
			}
		}
		slices.SortStableFunc(tries, func(a, b wrongTry) int { return a.Step.Time.Compare(b.Step.Time) })
		return tries
	})
	return slices.DeleteFunc(slices.Clone(all), func(t wrongTry) bool { return !w.Contains(t.Step.Time) })
}

// lineWith is the line of a command that holds a word, or else its first.
func lineWith(command, word string) string {
	lines := strings.Split(command, "\n")
	return strings.TrimSpace(lines[max(0, slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, word) }))])
}

func wrongTryCases(h *history.History, w history.Window) (cases []Case) {
	for _, t := range wrongTriesIn(h, w) {
		cases = append(cases, t.Case)
	}
	return cases
}

func findWrongTries(s *Survey) (findings []Finding) {
	for _, subject := range s.commonSubjects() {
		var kind misstep.Kind
		wrong, right := poll{}, poll{}
		for _, t := range wrongTriesIn(s.History, s.Window) {
			if t.Case.Subject == subject && s.stands(t.Case) && showable(t.Wrong) && (t.Right == "" || showable(t.Right)) {
				kind = t.Kind
				wrong.add(t.Wrong, t.Case.Conversation)
				right.add(t.Right, t.Case.Conversation)
			}
		}
		var what string
		var cure Cure
		worked := cmp.Or(right.agreed(2)...)
		if kind == misstep.Program { // there is no doubt that what ran in its place is the same program
			worked = cmp.Or(right.agreed(1)...)
		}
		switch {
		case kind == misstep.Subfolder:
			what, cure = cureSubfolder(count.First(wrong.agreed(1), 3))
		case kind == misstep.Quoting:
			what, cure = cureQuoting(wrong.agreed(1)[0])
		case worked == "" || kind != misstep.Program && s.instructionsName(kind, subject):
			continue
		case kind == misstep.Path:
			if _, there := slices.BinarySearch(s.tracked(), subject); there {
				continue
			}
			what, cure = curePath(subject, worked)
		default:
			what, cure = s.cureCommand(kind, subject, worked)
		}
		findings = append(findings, s.describeWrongTry(subject, what, cure))
	}
	return findings
}

func (s *Survey) describeWrongTry(subject, what string, cure Cure) Finding {
	f := s.finding(subject, "calls in which agents "+what)
	f.Summary = fmt.Sprintf("Agents %s in %s: %s%s.", what, count.Of(occurrences(f.Cases), "conversation"), count.Of(f.Count, "failed call"), s.before(f.Earlier))
	cure.Name, cure.Action, cure.Keep = "name-what-works", AddRule, 0.25
	cure.Weakness = Weakness{
		"side effect", "Each failure costs only a call or two, while a line of instructions is read in every conversation.",
		"See how long agents took to recover in each case, and whether it happened on more than one machine.",
	}
	f.Examples, f.Cures = quotations(f.Cases), []Cure{cure}
	return f
}

// instructionsName reports whether the instructions themselves send agents to a path or command. Then it is their line that needs mending.
func (s *Survey) instructionsName(kind misstep.Kind, wrong string) bool {
	ways := []string{"`" + wrong + "`", "`" + wrong + " ", "\n" + wrong + " ", "\n" + wrong + "\n"}
	if kind == misstep.Path {
		ways = []string{wrong}
	}
	for file, text := range s.States.At(s.Window.Until).Files {
		if slices.Contains([]string{".md", ".mdc"}, path.Ext(file)) && slices.ContainsFunc(ways, func(way string) bool { return strings.Contains(text, way) }) {
			return true
		}
	}
	return false
}

func cureSubfolder(folders []string) (string, Cure) {
	enter, _ := shell.Join("cd", folders[0])
	return "gave a path from the project's root while the shell stood in a subfolder", Cure{
		Title: "Do not leave the shell in " + spans(folders, "or"),
		Text: fmt.Sprintf("The shell stays in %s after a `cd`, and paths from the project's root then fail. Run a command there in a subshell, as in `(%s && COMMAND)`, "+
			"so that `git add` and the next `cd` start at the root.", spans(folders, "or"), enter),
	}
}

func cureQuoting(word string) (string, Cure) {
	quoted, _ := shell.Join("x", word)
	return "left a word unquoted that the shell took for a pattern", Cure{
		Title: "Quote words such as `" + word + "` in the shell",
		Text:  fmt.Sprintf("The shell here is zsh, which refuses a whole command when a word with `[`, `?` or `*` fits no file. Put such paths, addresses and options in quotes, as in `%s`.", quoted[2:]),
	}
}

func curePath(wrong, right string) (string, Cure) {
	return fmt.Sprintf("looked in vain for `%s`", wrong), Cure{
		Title: fmt.Sprintf("Point to `%s`, not `%s`", right, wrong), Text: fmt.Sprintf("There is no `%s`. Look in `%s`.", wrong, right),
	}
}

func (s *Survey) cureCommand(kind misstep.Kind, wrong, right string) (string, Cure) {
	cure := Cure{Title: fmt.Sprintf("Use `%s`, not `%s`", right, wrong), Text: fmt.Sprintf("`%s` fails here. Use `%s`.", wrong, right)}
	// A check looks through wrappers and folders, so it cannot tell the other kinds from what works.
	never := check.Check{Kind: check.NeverRun, Commands: []string{wrong}, Instead: right, Rule: cure.Text}
	plain := !strings.Contains(wrong+right, "&&") && !runs([]conversation.Step{{Kind: conversation.Command, Text: right}}, wrong)
	if (kind == misstep.Option || kind == misstep.Task) && plain && s.stopped(never) > 0 {
		cure.Checks = []check.Check{never}
	}
	return fmt.Sprintf("tried `%s` in vain", wrong), cure
}
