package playbook

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"dissonance/assembly/run"
	"dissonance/telemetry"
)

// mostUnworded is how many findings with no cure are put to the members.
const mostUnworded = 2

// Unworded returns the dearest findings for which code has no cure, each with a draft that lacks its rule.
// They call no assembly, but where one is held a member may word that rule from their cases.
func Unworded(evidence run.Evidence, agenda []Item, review time.Duration) (items []Item) {
	for _, signal := range evidence.Retrospective.Signals {
		covered := slices.ContainsFunc(slices.Concat(agenda, items), func(item Item) bool {
			return item.Signal.ID == signal.ID || slices.Contains(item.Signal.Joined, signal.ID) || 2*shared(signal, item.Signal) > len(signal.Events)
		})
		draft := newDraft(signal, "worded", periodOf(evidence, review), 0.5)
		open := signal.Question != "" && len(signal.Cures) == 0 && signal.Resolved == "" && !isJoined(signal, evidence)
		if open && !covered && len(agenda) > 0 && len(items) < mostUnworded && !decidedOn(draft, evidence.Precedents) {
			items = append(items, Item{Signal: signal, Drafts: []Draft{draft}})
		}
	}
	return items
}

func isJoined(signal telemetry.Signal, evidence run.Evidence) bool {
	return slices.ContainsFunc(evidence.Retrospective.Signals, func(lead telemetry.Signal) bool { return slices.Contains(lead.Joined, signal.ID) })
}

// Worded gives an unworded item a member's rule. That must be about the cases, and repeat none of them.
func (item Item) Worded(rule string) (worded Item, sound bool) {
	draft, about := item.Drafts[0], 0
	for _, c := range draft.Cases {
		if coverage(rule, c.Quote) > 0 {
			about++
		}
	}
	draft.Title, draft.Change, draft.Particular = telemetry.Excerpt(strings.TrimSuffix(rule, "."), 90), rule, true
	draft.Weakness = run.Objection{
		Kind: run.UnverifiedAssumption, Text: "A model worded this rule from the cases. It may say more, or less, than was meant in them.",
		Check: "Read the cases with `dissonance retro --explain " + item.Signal.ID + "`.",
	}
	item.Drafts = []Draft{draft}
	return item, about >= fewCases && !draft.quotesSomeone(rule)
}

// Rewordable reports whether the change is a rule in prose, which a model may put in other words.
func (d Draft) Rewordable() bool { return d.Action == run.AddRule || d.Action == run.Record }

var codeSpan = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("`[^`]+`") })

// KeptBy reports whether a model's wording may stand for the proposal's: it names something in the signal,
// quotes nobody, and keeps the commands and paths that the proposal's checks hold agents to.
func (p Proposal) KeptBy(text string) bool {
	if p.quotesSomeone(text) {
		return false
	}
	held := slices.DeleteFunc(codeSpan().FindAllString(run.Spell(p.Checks), -1), func(span string) bool { return !strings.Contains(p.Change, span) })
	if len(held) == 0 {
		return Specific(text, p.Signal) || p.Particular && coverage(text, p.Change) > 0.5
	}
	return !slices.ContainsFunc(held, func(span string) bool { return !strings.Contains(text, span) })
}

// quotesSomeone reports whether text repeats a run of words from something that a person typed.
func (d Draft) quotesSomeone(text string) bool {
	const longestRun = 7
	words := strings.Fields(strings.ToLower(codeSpan().ReplaceAllString(text, " ")))
	for i := 0; i+longestRun <= len(words); i++ {
		phrase := strings.Join(words[i:i+longestRun], " ")
		if slices.ContainsFunc(d.Cases, func(c telemetry.Case) bool { return c.Step != "" && strings.Contains(strings.ToLower(c.Quote), phrase) }) {
			return true
		}
	}
	return false
}

// Draws reports whether text takes a third or more of its words from a source, and two at least.
func Draws(text, source string) bool {
	share := coverage(text, source)
	return 3*share >= 1 && share*float64(len(contentWords(text))) > 1.5
}
