package detect

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/check/shell"
	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
	"dissonance/telemetry/internal/remark"
)

// preferredCommands finds a command that people keep asking for in place of another.
func preferredCommands() Detector {
	return Detector{
		Kind: "preferred-command", MinCases: 3, Cost: costOfInterruption, Reads: Conversations, Work: history.Steps,
		Cases: preferenceCases, Find: findPreferredCommands,
	}
}

// digest is a subject for words that may not stand in one.
func digest(words string) string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(words))) }

func preferenceCases(h *history.History, w history.Window) (cases []Case) {
	for _, m := range messagesIn(h, w) {
		if p, found := m.Preference(); found && remark.Rivals(p.Use) != nil {
			cases = append(cases, m.caseOf(p.Use, p.Quote))
		} else if found {
			cases = append(cases, m.caseOf(digest(p.Use), p.Quote))
		}
	}
	return cases
}

func findPreferredCommands(s *Survey) (findings []Finding) {
	for _, subject := range s.commonSubjects() {
		f := s.finding(subject, "requests for the command")
		f.Summary = fmt.Sprintf("People had to ask for the same command in %s: %s%s.",
			count.Of(occurrences(f.Cases), "conversation"), count.Of(f.Count, "request"), s.before(f.Earlier))
		f.Question = "Does this message tell a coding agent which command or program to use?"
		f.Examples, f.Cures = quotations(f.Cases), s.useInstead(s.messagesBehind(f.Cases))
		if len(f.Cures) == 0 {
			f.Cost = costWithoutCure(costOfInterruption, f.Cases)
		}
		findings = append(findings, f)
	}
	return findings
}

// useInstead passes a person's command on exactly as they wrote it, or not at all. A command says nothing
// without the one that it replaces, so two conversations must agree on that, and an agent must have run it.
func (s *Survey) useInstead(asked []message) []Cure {
	use, avoided, ran := "", poll{}, false
	for _, m := range asked {
		p, _ := m.Preference()
		use, ran = p.Use, ran || runs(m.in.Steps[m.at:], p.Use)
		avoided.add(cmp.Or(p.Avoid, replaced(m, p.Use)), m.in.ID)
	}
	avoid := cmp.Or(avoided.agreed(2)...)
	if _, err := shell.Strict(use); err != nil || !ran || avoid == "" || avoid == use || !showable(use) || !showable(avoid) {
		return nil
	}
	title, rule := fmt.Sprintf("Use `%s`, not `%s`", use, avoid), fmt.Sprintf("In this project use `%s`, not `%s`.", use, avoid)
	never := check.Check{Kind: check.NeverRun, Commands: []string{avoid}, Instead: use}
	// A check on `pytest` would stop `uv run pytest` too.
	if never.WithID().Validate() != nil || runs([]conversation.Step{{Kind: conversation.Command, Text: use}}, avoid) || s.stopped(never) == 0 {
		return standingRule(title, rule)
	}
	return standingRule(title, rule, never)
}

// runs reports whether one of the steps ran a line's last command, perhaps with more words or through a wrapper.
func runs(steps []conversation.Step, line string) bool {
	wanted := shell.Parse(line, "")
	return len(wanted) > 0 && slices.ContainsFunc(steps, func(step conversation.Step) bool {
		return step.Kind == conversation.Command && slices.ContainsFunc(shell.Parse(step.Text, step.Dir), func(c shell.Command) bool {
			words := count.Last(wanted).Words
			return c.Is(words...) || slices.ContainsFunc(c.Via, func(via []string) bool { return via[0] == words[0] })
		})
	})
}

// replaced is what a message turned down without naming it: a rival of its program in the agent's last turn, or the command that was rejected.
func replaced(m message, use string) string {
	for _, step := range slices.Backward(m.in.Steps[:m.at]) {
		if step.Kind == conversation.Typed {
			break
		}
		for _, rival := range remark.Rivals(use) {
			if runs([]conversation.Step{step}, rival) {
				return rival
			}
		}
		if step.Kind == conversation.Command && step.Outcome == conversation.Rejected && remark.Rivals(use) == nil {
			return step.Text
		}
	}
	return ""
}
