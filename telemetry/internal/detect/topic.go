package detect

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
)

// topics finds rare names that recur in the subjects of fixes and reverts.
func topics() Detector {
	return Detector{Kind: "topic", MinCases: 4, Cost: costOfCommit, Reads: Commits, Work: history.Commits, Cases: commitsByTerm, Find: findTopics, Off: needsBaseline}
}

// codeName is a word that names something in the code: SOME_NAME, someName, --a-flag or file.ext.
// Plain words recur by chance, and a tracker's ids because a task has several commits.
var codeName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[A-Za-z]\w*_\w+|[A-Za-z][a-z]+(?:[A-Z][a-z]{2,}\w*)|--[a-z][a-z-]{2,}|[\w-]{2,}\.[a-z]{2,5})$`)
})

func commitsByTerm(h *history.History, w history.Window) (cases []Case) {
	for _, k := range h.Log.In(w) {
		for _, term := range termsOf(k.Title()) {
			if k.Kind != history.Merge && !k.ByBot() && codeName().MatchString(term) {
				cases = append(cases, commitCase(term, k))
			}
		}
	}
	return cases
}

func termsOf(subject string) []string {
	terms := strings.FieldsFunc(subject, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.", r)
	})
	for i, term := range terms {
		terms[i] = strings.Trim(term, ".")
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}

func findTopics(s *Survey) (findings []Finding) {
	usual := s.baseline()
	if usual.commits < minBaseline {
		return nil
	}
	var rising []*trend
	for term, cases := range s.Now {
		if len(cases) < s.Min || float64(len(cases)) < 8*usual.expected(s.Earlier(term)) {
			continue
		}
		t := &trend{name: term, now: commitsOf(cases)}
		changes, troubles := map[string]bool{}, 0
		for _, k := range t.now {
			changes[history.ChangeKey(k.Title())] = true
			if k.Fix && !k.Cosmetic() || k.Kind == history.Revert {
				troubles++
			}
			if k.Kind == history.Revert {
				t.surprise += 2
			}
		}
		t.surprise = t.surprise + float64(troubles) - usual.expected(s.Earlier(term))
		if min(len(changes), troubles) >= s.Min && 3*troubles >= 2*len(t.now) {
			rising = append(rising, t)
		}
	}
	for _, t := range distinct(rising) {
		findings = append(findings, describeTopic(s, t))
	}
	return findings
}

func describeTopic(s *Survey, t *trend) Finding {
	f := s.finding(t.name, "commit subjects that name "+t.name)
	var reverts []*history.Commit
	fixes := 0
	for _, k := range t.now {
		if k.Kind == history.Revert {
			reverts = append(reverts, k)
		} else if k.Fix {
			fixes++
		}
	}
	f.Summary = fmt.Sprintf("%s is in %s%s: %s", t.name, count.Of(f.Count, "commit subject"), s.before(f.Earlier), count.Of(fixes, "fix"))
	if len(reverts) > 0 {
		f.Summary += " and " + count.Of(len(reverts), "revert")
	}
	f.Summary += "."
	f.Question = "Does this commit fix or revert something that has to do with " + t.name + "?"
	latest := slices.Clone(t.now)
	slices.Reverse(latest)
	f.Examples, f.Cause = subjectExamples(latest), bestReason(reverts)
	f.Resolved = s.quietSince(f.Latest, "commit")
	f.Cures = mendEveryPlace(s, "`"+t.name+"`", slices.DeleteFunc(latest, func(k *history.Commit) bool { return !k.Fix }), []string{t.name})
	if f.Cause != nil && len(reverts) == 1 {
		f.Against = append(f.Against, example(&reverts[0].Event, "only this one revert gives a cause"))
	}
	if took := count.Last(t.now).Time.Sub(t.now[0].Time); took < history.Day {
		f.Against = append(f.Against, f.Cases[0].example(fmt.Sprintf("all %d came within %s, so they may be one piece of work", f.Count, count.Span(took))))
	}
	return f
}
