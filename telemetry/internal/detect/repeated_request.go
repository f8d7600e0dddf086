package detect

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
	"dissonance/telemetry/internal/table"
)

// repeatedRequests finds common wishes about how work is done that people keep having to make.
func repeatedRequests() Detector {
	return Detector{
		Kind: "repeated-request", MinCases: 3, Cost: costOfInterruption, Reads: Conversations, Work: history.Steps,
		Cases: wishCases, Find: findRepeatedRequests,
	}
}

//go:embed data/wishes.tsv
var wishesTable string

// A wish is a row of data/wishes.tsv.
type wish struct {
	task               bool
	asked, title, rule string
}

var wishes = sync.OnceValue(func() map[string]wish {
	all := map[string]wish{}
	for _, row := range table.Rows(wishesTable) {
		row = append(row, "", "")
		all[row[0]] = wish{row[1] == "task", row[2], row[3], row[4]}
	}
	return all
})

// wishOf looks up a subject, which may have a detail after a colon.
func wishOf(subject string) (wish, bool) {
	name, _, _ := strings.Cut(subject, ":")
	w, known := wishes()[name]
	return w, known
}

func wishCases(h *history.History, w history.Window) (cases []Case) {
	for _, m := range messagesIn(h, w) {
		for _, r := range m.Wishes() {
			wish, known := wishOf(r.Name)
			ordinary := wish.task && !m.afterWork && !m.Reminds() || r.Name == "branch" && !mayBeOnMain(m)
			if known && !ordinary {
				cases = append(cases, m.caseOf(r.Name, r.Quote))
			}
		}
	}
	return cases
}

// mayBeOnMain is false where the agent was on a branch already, so that to ask for another only starts the next task.
func mayBeOnMain(m message) bool {
	for _, step := range slices.Backward(m.in.Steps[:m.at]) {
		if step.Branch != "" {
			return isMainName(step.Branch) || m.Reminds() || slices.ContainsFunc(strings.Fields(m.Text), isMainName)
		}
	}
	return true
}

func findRepeatedRequests(s *Survey) (findings []Finding) {
	for _, subject := range s.commonSubjects() {
		wish, _ := wishOf(subject)
		f := s.finding(subject, "requests for "+wish.asked)
		f.Summary = fmt.Sprintf("People had to ask for %s in %s: %s%s.",
			wish.asked, count.Of(occurrences(f.Cases), "conversation"), count.Of(f.Count, "request"), s.before(f.Earlier))
		f.Examples, f.Question = quotations(f.Cases), "Does this message ask for "+wish.asked+"?"
		s.cureWish(&f, wish)
		if len(f.Cures) == 0 {
			f.Cost = costWithoutCure(costOfInterruption, f.Cases)
		}
		findings = append(findings, f)
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return min(len(b.Cures), 1) - min(len(a.Cures), 1) })
	return findings
}

// cureWish gives a finding the rule that would spare people the asking, where code can word one.
func (s *Survey) cureWish(f *Finding, w wish) {
	asked := s.messagesBehind(f.Cases)
	switch name, detail, _ := strings.Cut(f.Subject, ":"); name {
	case "tests":
		f.Cures = s.testsWithChange(f.Cases, asked)
	case "branch":
		waived := s.askedForMain()
		f.Against = quotations(waived)
		if occurrences(waived) < occurrences(f.Cases) {
			f.Cures = s.workOnBranch(f.Cases)
		}
	case "fresh-base":
		f.Cures = s.startFromLatest()
	case "docs", "changelog", "translations":
		if habitual(asked) {
			f.Cures = s.updateAlongside(name, f.Cases, asked)
		}
	case "reuse":
		f.Cures = s.lookForCopies(f.Cases)
	case "run-checks":
		f.Cures = s.runFirst(s.commandsRunAfter(asked), f.Cases)
	case "no-any":
		f.Cures = s.realTypes()
	case "language":
		f.Cures = standingRule("Reply in "+detail, "Write your replies to people in "+detail+", also after a summary or a long run of tool calls. Leave code and commands as they are.")
	default:
		f.Cures = standingRule(w.title, w.rule)
	}
}

// habitual tells a wish from a few tasks that happen to be alike: it is made often, or twice as a reminder.
func habitual(asked []message) bool {
	const often = 5
	heard := poll{}
	for _, m := range asked {
		heard.add("asked", m.in.ID)
		if m.Reminds() {
			heard.add("reminded", m.in.ID)
		}
	}
	return len(heard["asked"]) >= often || len(heard["reminded"]) >= 2
}

// askedForMain gives the window's requests to commit straight to the default branch.
func (s *Survey) askedForMain() (cases []Case) {
	for _, m := range messagesIn(s.History, s.Window) {
		if quote := m.AsksForMain(); quote != "" {
			cases = append(cases, m.caseOf("", quote))
		}
	}
	return cases
}
