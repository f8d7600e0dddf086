package telemetry

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"
)

//go:embed data/errors.tsv
var errorsTable string

// knownErrors are rows of a class followed by its phrases.
var knownErrors = sync.OnceValue(func() (classes [][]string) {
	for _, row := range tableRows(errorsTable) {
		classes = append(classes, append(row[:1:1], strings.Split(row[1], "|")...))
	}
	return classes
})

// echoClass is the errors that only repeat another call's failure.
const echoClass = "sibling call failed"

// classOf names an error by a known class, or else by its first words less paths, numbers and quotations.
// An error that says nothing, or only an exit code, has no class.
func classOf(e Event) string {
	message := strings.ToLower(e.Detail)
	for _, class := range knownErrors() {
		for _, phrase := range class[1:] {
			if strings.Contains(message, phrase) {
				return class[0]
			}
		}
	}
	const classWords = 8
	var words []string
	for word := range strings.FieldsSeq(strings.TrimPrefix(message, "exit code")) {
		word = strings.Trim(word, ".,:;!()[]{}")
		if word != "" && !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && r != '-' && r != '_' && r != '\'' }) &&
			word[0] != '\'' && word[0] != '-' {
			if words = append(words, word); len(words) == classWords {
				break
			}
		}
	}
	if len(words) == 0 && e.Source == SourceNative && e.Subject != "" {
		return e.Subject + " failed"
	}
	return strings.Join(words, " ")
}

// An errorClass keeps its counts and only the first of its cases.
type errorClass struct {
	count, earlier       int
	cases                []Event
	latest               Event
	tools, agents, tasks map[string]int
}

type errorClasses map[string]*errorClass

func (classes errorClasses) add(back int, e Event) {
	class := entry(classes, classOf(e))
	if back > 0 {
		class.earlier++
		return
	}
	if class.count == 0 {
		class.tools, class.agents, class.tasks = map[string]int{}, map[string]int{}, map[string]int{}
	}
	class.count++
	class.tools[e.Subject]++
	class.agents[e.Agent]++
	class.tasks[e.Task]++
	if class.latest = e; len(class.cases) < maxEvents {
		class.cases = append(class.cases, e)
	}
}

func (c *Census) recurringErrors() []Signal {
	// Among thousands of calls a few alike are chance, so the default minimum grows with the work.
	const callsPerCase = 200
	minimum := cmp.Or(c.settings.Signals.MinCases[string(RecurringError)],
		max(c.minCases(RecurringError), min(c.periods[0].Operations/callsPerCase, 25)))
	var signals []Signal
	for _, name := range sortedKeys(c.errors) {
		if class := c.errors[name]; name != "" && name != echoClass && class.count >= minimum {
			signals = append(signals, c.describeErrors(name, class))
		}
	}
	// Cases beyond the earlier level count in full, and those within it for a quarter.
	weight := func(s Signal) float64 {
		return float64(s.Count) - 0.75*min(float64(s.Count), *cmp.Or(s.Earlier, new(0.0)))
	}
	slices.SortStableFunc(signals, func(a, b Signal) int { return cmp.Compare(weight(b), weight(a)) })
	return signals
}

func (c *Census) describeErrors(name string, class *errorClass) Signal {
	s := newSignal(RecurringError, name, fmt.Sprintf("tool errors of the class \"%s\"", name), class.cases)
	s.Count, s.Metric.Value, s.Agents = class.count, class.count, commonest(class.agents, maxExamples)
	s.Earlier = c.perWindow(class.earlier, operationsIn)
	s.Summary = fmt.Sprintf("%s failed with \"%s\"%s", plural(s.Count, "tool call"), name, c.before(s.Earlier))
	if tools := commonest(class.tools, 3); len(class.tools) == 1 && len(tools) == 1 {
		s.Tool = tools[0]
		s.Summary += ", all in " + s.Tool
	} else if len(tools) > 0 {
		s.Summary += ", most in " + series(tools)
	}
	s.Summary += "."
	text := func(e Event) string { return strings.Trim(e.Subject+": "+e.Detail, ": ") }
	for _, e := range class.cases {
		if !slices.ContainsFunc(s.Examples, func(x Example) bool { return x.Text == clip(text(e), maxName) }) {
			if s.Examples = append(s.Examples, e.example(text(e))); len(s.Examples) == maxExamples {
				break
			}
		}
	}
	s.Latest = class.latest.example(text(class.latest))
	s.Resolved = c.quietSince(s.Latest, func(n *Counts) int { return n.Operations }, "tool call")
	if took := s.Latest.Time.Sub(class.cases[0].Time); took < day/24 && len(class.tasks) == 1 {
		s.Against = append(s.Against, class.cases[0].example(fmt.Sprintf("all %d came within %s, so they may be one incident", s.Count, span(took))))
	}
	if share := float64(s.Count) / float64(c.periods[0].Operations); share < 0.02 {
		s.Against = append(s.Against, Example{Ref: name, Text: fmt.Sprintf("they are %s of %s", percent(share), plural(c.periods[0].Operations, "tool call"))})
	}
	return s
}
