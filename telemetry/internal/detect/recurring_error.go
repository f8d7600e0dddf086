package detect

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
	"dissonance/telemetry/internal/table"
)

// recurringErrors finds tool calls that keep failing in one way.
func recurringErrors() Detector {
	return Detector{
		Kind: "recurring-error", MinCases: 3, Cost: costOfCall, Reads: Failures, Work: history.Operations,
		Cases: classedFailures, Find: findRecurringErrors,
	}
}

//go:embed data/errors.tsv
var errorsTable string

// knownErrors are rows of a class followed by its phrases.
var knownErrors = sync.OnceValue(func() (classes [][]string) {
	for _, row := range table.Rows(errorsTable) {
		classes = append(classes, append(row[:1:1], strings.Split(row[1], "|")...))
	}
	return classes
})

// echoClass is the errors that only repeat another call's failure.
const echoClass = "sibling call failed"

// knownClass is the class of a message in lower case, or nothing.
func knownClass(message string) string {
	for _, class := range knownErrors() {
		if slices.ContainsFunc(class[1:], func(phrase string) bool { return strings.Contains(message, phrase) }) {
			return class[0]
		}
	}
	return ""
}

// classOf names an error by a known class, or else by its first words less paths, numbers and quotations.
// An error that says nothing, or only an exit code, has no class.
func classOf(e *history.Event) string {
	message := strings.ToLower(e.Detail)
	if class := knownClass(message); class != "" {
		return class
	}
	const classWords = 8
	var words []string
	for word := range strings.FieldsSeq(strings.TrimPrefix(message, "exit code")) {
		word = strings.Trim(word, ".,:;!()[]{}")
		if word != "" && !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && r != '-' && r != '_' && r != '\'' }) &&
			word[0] != '\'' && word[0] != '-' {
			words = append(words, word)
			if len(words) == classWords {
				break
			}
		}
	}
	if len(words) == 0 && e.Source == history.Native && e.Subject != "" {
		return e.Subject + " failed"
	}
	return strings.Join(words, " ")
}

func classedFailures(h *history.History, w history.Window) (cases []Case) {
	for _, e := range h.Failures {
		if !w.Contains(e.Time) {
			continue
		}
		if class := classOf(e); class != "" && class != echoClass {
			cases = append(cases, eventCase(class, e, e.Detail))
		}
	}
	return cases
}

func findRecurringErrors(s *Survey) (findings []Finding) {
	// Among thousands of calls a few alike are chance, so the default minimum grows with the work.
	const callsPerCase = 200
	minimum, calls := s.Min, s.Total(s.Window, history.Operations)
	if !s.Tuned {
		minimum = max(minimum, min(calls/callsPerCase, 25))
	}
	for _, class := range count.Keys(s.Now) {
		if len(s.Now[class]) >= minimum {
			findings = append(findings, describeErrors(s, class, calls))
		}
	}
	// Cases beyond the earlier level count in full, and those within it for a quarter.
	weight := func(f Finding) float64 {
		return float64(f.Count) - 0.75*min(float64(f.Count), *cmp.Or(f.Earlier, new(0.0)))
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Or(len(b.Cures)-len(a.Cures), cmp.Compare(weight(b), weight(a))) })
	return findings
}

func describeErrors(s *Survey, class string, calls int) Finding {
	f := s.finding(class, fmt.Sprintf("tool errors of the class \"%s\"", class))
	shown := func(c Case) Example { return c.example(strings.Trim(c.Events[0].Subject+": "+c.Quote, ": ")) }
	tools, tasks := map[string]int{}, map[string]bool{}
	for i, c := range f.Cases {
		tools[c.Events[0].Subject]++
		tasks[c.Events[0].Task] = true
		if i < maxEvents && len(f.Examples) < maxExamples && !slices.ContainsFunc(f.Examples, func(x Example) bool { return x.Text == shown(c).Text }) {
			f.Examples = append(f.Examples, shown(c))
		}
	}
	f.Summary = fmt.Sprintf("%s failed with \"%s\"%s", count.Of(f.Count, "tool call"), class, s.before(f.Earlier))
	if most := count.Commonest(tools, 3); len(tools) == 1 && len(most) == 1 {
		f.Tool = most[0]
		f.Summary += ", all in " + f.Tool
	} else if len(most) > 0 {
		f.Summary += ", most in " + count.Series(most)
	}
	f.Summary += "."
	f.Latest = shown(count.Last(f.Cases))
	f.Resolved = s.quietSince(f.Latest, "tool call")
	if took := f.Latest.Time.Sub(f.Cases[0].Time); took < time.Hour && len(tasks) == 1 {
		f.Against = append(f.Against, f.Cases[0].example(fmt.Sprintf("all %d came within %s, so they may be one incident", f.Count, count.Span(took))))
	}
	if share := float64(f.Count) / float64(calls); share < 0.02 {
		f.Against = append(f.Against, Example{Ref: class, Text: fmt.Sprintf("they are %s of %s", count.Percent(share), count.Of(calls, "tool call"))})
	}
	f.Cures = s.cureErrors(class, f.Cases)
	if len(f.Cures) == 0 {
		f.Cost = costWithoutCure(costOfCall, f.Cases)
	}
	return f
}
