package telemetry

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// codeName is a word that names something in the code: SOME_NAME, someName, --a-flag or file.ext.
// Plain words recur by chance, and a tracker's ids because a task has several commits.
var codeName = regexp.MustCompile(`^(?:[A-Za-z]\w*_\w+|[A-Za-z][a-z]+(?:[A-Z][a-z]{2,}\w*)|--[a-z][a-z-]{2,}|[\w-]{2,}\.[a-z]{2,5})$`)

// topics finds rare names that recur in the subjects of fixes and reverts.
func (c *Census) topics(log *commitLog) []Signal {
	if c.baseline() < minBaseline {
		return nil
	}
	var rising []*trend
	for term, t := range c.commitsByTerm(log) {
		if len(t.now) < c.minCases(Topic) || float64(len(t.now)) < 8*c.expected(t) || !codeName.MatchString(term) {
			continue
		}
		changes, troubles := map[string]bool{}, 0
		for _, k := range t.now {
			changes[changeKey(k.title())] = true
			if k.fix && !k.cosmetic() || k.Kind == Revert {
				troubles++
			}
			if k.Kind == Revert {
				t.surprise += 2
			}
		}
		t.name, t.surprise = term, t.surprise+float64(troubles)-c.expected(t)
		if min(len(changes), troubles) >= c.minCases(Topic) && 3*troubles >= 2*len(t.now) {
			rising = append(rising, t)
		}
	}
	var signals []Signal
	for _, t := range distinct(rising) {
		signals = append(signals, c.describeTopic(t))
	}
	return signals
}

func (c *Census) commitsByTerm(log *commitLog) map[string]*trend {
	terms := map[string]*trend{}
	for _, k := range log.all {
		if back := c.back(k.Time); k.Kind != Merge && back <= EarlierWindows {
			for _, term := range termsOf(k.title()) {
				entry(terms, term).add(back, k)
			}
		}
	}
	return terms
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

func (c *Census) describeTopic(t *trend) Signal {
	c.note(string(Topic)+t.name, eventsOf(t.now)...)
	s := newSignal(Topic, t.name, "commit subjects that name "+t.name, eventsOf(t.now))
	var reverts []*commit
	fixes := 0
	for _, k := range t.now {
		if k.Kind == Revert {
			reverts = append(reverts, k)
		} else if k.fix {
			fixes++
		}
	}
	s.Earlier = c.perWindow(t.earlier, commitsIn)
	s.Summary = fmt.Sprintf("%s is in %s%s: %s", t.name, plural(s.Count, "commit subject"), c.before(s.Earlier), plural(fixes, "fix"))
	if len(reverts) > 0 {
		s.Summary += " and " + plural(len(reverts), "revert")
	}
	s.Summary += "."
	latest := slices.Clone(t.now)
	slices.Reverse(latest)
	s.Examples, s.Cause = subjectExamples(latest), bestReason(reverts)
	s.Resolved = c.quietSince(s.Latest, func(n *Counts) int { return n.Commits }, "commit")
	if s.Cause != nil && len(reverts) == 1 {
		s.Against = append(s.Against, reverts[0].example("only this one revert gives a cause"))
	}
	if took := last(t.now).Time.Sub(t.now[0].Time); took < day {
		s.Against = append(s.Against, t.now[0].example(fmt.Sprintf("all %d came within %s, so they may be one piece of work", s.Count, span(took))))
	}
	return s
}
