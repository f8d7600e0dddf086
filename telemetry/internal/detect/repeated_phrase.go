package detect

import (
	"fmt"
	"slices"

	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
	"dissonance/telemetry/internal/remark"
)

// repeatedPhrases finds words that people keep coming back to when they say how things are to be done.
// It knows no wish beforehand, so it cannot word a rule: it shows the messages, for a person to do so.
func repeatedPhrases() Detector {
	return Detector{
		Kind: "repeated-phrase", MinCases: 3, Cost: costOfInterruption, Reads: Conversations, Work: history.Steps,
		Cases: phraseCases, Find: findRepeatedPhrases,
	}
}

func phraseCases(h *history.History, w history.Window) (cases []Case) {
	for _, m := range messagesIn(h, w) {
		for _, p := range m.Phrases() {
			cases = append(cases, m.caseOf(digest(p.Name), p.Quote))
		}
	}
	return cases
}

func findRepeatedPhrases(s *Survey) (findings []Finding) {
	told := map[string]bool{}
	for _, subject := range s.commonSubjects() {
		cases := s.Now[subject]
		fresh := slices.DeleteFunc(slices.Clone(cases), func(c Case) bool { return told[c.Step] })
		if occurrences(fresh) < s.Min || !s.insistedOn(subject, cases) {
			continue
		}
		for _, c := range cases {
			told[c.Step] = true
		}
		f := s.finding(subject, "messages with the phrase")
		f.Summary = fmt.Sprintf("People gave an instruction in the same words in %s: %s%s. If they show a standing wish, write it down as a rule.",
			count.Of(occurrences(cases), "conversation"), count.Of(f.Count, "message"), s.before(f.Earlier))
		f.Examples, f.Cost = quotations(cases), costWithoutCure(costOfInterruption, cases)
		f.Question = "Does this message tell a coding agent how it must work, or what it must not do?"
		findings = append(findings, f)
	}
	return findings
}

// insistedOn tells a standing wish from the name of the week's work, which is seldom said with "always" or "instead".
// What another detector can put into a rule is left to it.
func (s *Survey) insistedOn(subject string, cases []Case) bool {
	insisted, known := map[string]bool{}, 0
	for _, m := range s.messagesBehind(cases) {
		for _, p := range m.Phrases() {
			if p.Insists && digest(p.Name) == subject {
				insisted[m.in.ID] = true
			}
		}
	}
	for _, c := range cases {
		quoted := remark.Read(c.Quote)
		if _, preferred := quoted.Preference(); preferred || len(quoted.Wishes())+len(quoted.Failures()) > 0 {
			known++
		}
	}
	return len(insisted) >= 2 && 2*len(insisted) >= occurrences(cases) && 2*known <= len(cases)
}
