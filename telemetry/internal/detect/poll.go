package detect

import (
	"math"
	"strings"

	"github.com/dustin/go-humanize/english"

	"dissonance/telemetry/internal/check/shell"
	"dissonance/telemetry/internal/count"
)

// A poll counts the different conversations that speak for each of some names.
type poll map[string]map[string]bool

func (p poll) add(name, conversation string) {
	if p[name] == nil {
		p[name] = map[string]bool{}
	}
	p[name][conversation] = true
}

// agreed gives the names that so many conversations speak for, the commonest first. The empty name is never one.
func (p poll) agreed(least int) []string {
	counts := map[string]int{}
	for name, conversations := range p {
		if len(conversations) >= least {
			counts[name] = len(conversations)
		}
	}
	return count.Commonest(counts, len(counts))
}

// commonSubjects gives the window's subjects that have cases in enough conversations for a finding, the commonest first.
func (s *Survey) commonSubjects() []string {
	subjects := poll{}
	for subject, cases := range s.Now {
		for _, c := range cases {
			subjects.add(subject, c.Conversation)
		}
	}
	return subjects.agreed(s.Min)
}

// costWithoutCure weighs cases that nothing particular can be done about. It grows slowly, so that mere number never leads.
func costWithoutCure(each float64, cases []Case) float64 {
	n := float64(occurrences(cases))
	return min(each*n, costOfCommit*math.Log2(1+n))
}

// spans sets commands or paths as code, in a series.
func spans(items []string, conjunction string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = "`" + item + "`"
	}
	return english.WordSeries(quoted, conjunction)
}

// showable reports whether a path or command can stand whole in a span of code.
func showable(text string) bool {
	_, ok := shell.Join("x", text)
	return ok && !strings.Contains(text, "[redacted") && !strings.Contains(text, "…")
}
