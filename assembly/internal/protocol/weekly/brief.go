package weekly

import (
	"fmt"
	"slices"
	"strings"

	"dissonance/assembly/internal/playbook"
	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/run"
	"dissonance/telemetry"
)

// A fact is one piece of evidence as a model reads it.
type fact struct{ id, text string }

type facts []fact

func (f facts) String() string {
	lines := make([]string, len(f))
	for i, fact := range f {
		lines[i] = fact.id + ": " + fact.text
	}
	return strings.Join(lines, "\n")
}

func (f facts) ids() []string {
	ids := make([]string, len(f))
	for i, fact := range f {
		ids[i] = fact.id
	}
	return ids
}

// A room says how much of the evidence a prompt holds.
type room struct {
	signals, examples, rules, precedents int
	// withheld leaves out what is quoted from conversations.
	withheld bool
}

// briefCuts is how often the evidence can be shortened, from the most room to the least.
const briefCuts = 3

func roomFor(player protocol.Player, cut int) room {
	rooms := [briefCuts + 1]room{{8, 5, 20, 10, false}, {3, 3, 2, 2, false}, {3, 1, 1, 1, false}, {}}
	if !player.Roomy {
		cut++
	}
	r := rooms[min(cut, briefCuts)]
	r.withheld = player.Withheld
	return r
}

// shown is a signal less the quotations that the room withholds.
func (r room) shown(signal telemetry.Signal) telemetry.Signal {
	hidden := func(e telemetry.Example) bool { return r.withheld && e.Conversation != "" }
	signal.Examples, signal.Against = slices.DeleteFunc(slices.Clone(signal.Examples), hidden), slices.DeleteFunc(slices.Clone(signal.Against), hidden)
	if signal.Cause != nil && hidden(*signal.Cause) {
		signal.Cause = nil
	}
	return signal
}

// wholeRoom holds all that any model may have been shown. Figures are checked against it.
func wholeRoom() room { return roomFor(protocol.Player{Roomy: true}, 0) }

// A brief picks from the frozen evidence what a prompt has room for.
type brief struct {
	evidence run.Evidence
	agenda   []playbook.Item
}

// whole is what the members share: the totals, the items before them, and further signals by rank.
func (b brief) whole(r room) facts {
	items := b.agenda[:min(len(b.agenda), max(triadSize, r.signals))]
	all := facts{b.totals()}
	for _, item := range items {
		all = appendNew(all, signalFact(r.shown(item.Signal), r.examples, false))
	}
	for _, signal := range b.evidence.Retrospective.Signals {
		if len(all) <= r.signals {
			all = appendNew(all, signalFact(signal, 0, false))
		}
	}
	return append(all, b.context(items, r, r.rules > triadSize)...)
}

// about is what bears on one signal, with the findings that speak against it.
func (b brief) about(signal telemetry.Signal, r room) facts {
	i := slices.IndexFunc(b.agenda, func(item playbook.Item) bool { return item.Signal.ID == signal.ID })
	return append(facts{signalFact(r.shown(signal), r.examples, true)}, b.context(b.agenda[i:i+1], r, false)...)
}

func (b brief) totals() fact {
	return fact{playbook.WeekFact, strings.Join(b.evidence.Retrospective.Headline(), ". ")}
}

// context gives the standing rules and past decisions that concern items, and with others set, the rest after them.
func (b brief) context(items []playbook.Item, r room, others bool) facts {
	var rules, precedents facts
	for _, item := range items {
		for _, rule := range item.RulesAbout(b.evidence.Rules) {
			rules = appendNew(rules, ruleFact(rule))
		}
		for _, p := range b.evidence.Precedents {
			if p.Domain == string(item.Signal.Kind) {
				precedents = appendNew(precedents, precedentFact(p))
			}
		}
	}
	if others {
		for _, rule := range b.evidence.Rules {
			rules = appendNew(rules, ruleFact(rule))
		}
		for _, p := range b.evidence.Precedents {
			precedents = appendNew(precedents, precedentFact(p))
		}
	}
	return slices.Concat(rules[:min(len(rules), r.rules)], precedents[:min(len(precedents), r.precedents)])
}

func appendNew(list facts, f fact) facts {
	if slices.Contains(list.ids(), f.id) {
		return list
	}
	return append(list, f)
}

func signalFact(signal telemetry.Signal, examples int, against bool) fact {
	lines := []string{signal.Summary}
	for _, example := range signal.Examples[:min(len(signal.Examples), examples)] {
		if signal.Cause == nil || example.Text != signal.Cause.Text {
			lines = append(lines, "- "+example.Text)
		}
	}
	if signal.Cause != nil && examples > 0 {
		lines = append(lines, fmt.Sprintf("- The team wrote: %q", signal.Cause.Text))
	}
	if signal.Resolved != "" {
		lines = append(lines, "- It may be over: "+signal.Resolved)
	}
	if against {
		for _, example := range signal.Against {
			lines = append(lines, "- But "+counterpoint(signal, example))
		}
	}
	return fact{signal.ID, strings.Join(lines, "\n")}
}

func ruleFact(rule run.Rule) fact { return fact{rule.ID, "A standing rule: " + rule.Text} }

func precedentFact(p run.Precedent) fact {
	text := fmt.Sprintf("A person %s %q", p.Fate, p.Title)
	if p.Reason != "" {
		text += fmt.Sprintf(", saying %q", p.Reason)
	}
	if p.Outcome != "" {
		text += ". Its outcome: " + string(p.Outcome)
	}
	return fact{p.ID, text + "."}
}

// support is the text that figures in a model's words about one signal are checked against:
// that signal's own evidence and drafts, the window's totals, and the ids of all facts.
func (b brief) support(signal telemetry.Signal) string {
	parts := []string{b.totals().text, b.about(signal, wholeRoom()).String(), strings.Join(b.whole(wholeRoom()).ids(), " ")}
	for _, example := range slices.Concat(signal.Examples, signal.Against) {
		parts = append(parts, example.Ref)
	}
	if signal.Cause != nil {
		parts = append(parts, signal.Cause.Ref)
	}
	for _, item := range b.agenda {
		for _, draft := range item.Drafts {
			if item.Signal.ID == signal.ID {
				parts = append(parts, draft.Title, draft.Change, draft.Metric.String(), draft.Replayed())
			}
		}
	}
	return strings.Join(parts, "\n")
}

// supportFor adds the evidence of further signals that the words cite or name.
func (b brief) supportFor(signal telemetry.Signal, cited []string, words ...string) string {
	text := b.support(signal)
	for _, other := range b.evidence.Retrospective.Signals {
		if slices.Contains(cited, other.ID) || strings.Contains(strings.Join(words, " "), other.ID) {
			text += "\n" + signalFact(other, wholeRoom().examples, true).text
		}
	}
	return text
}

// record is what an agent did in the window, as it is shown for its reflection.
func (b brief) record(agent telemetry.Agent) string {
	var parts []string
	for _, figure := range []struct {
		n    int
		what string
	}{
		{agent.Commits, "commits"}, {agent.Reverted, "commits reverted"}, {agent.Operations, "tool calls"},
		{agent.Errors, "errors"}, {agent.Rejections, "calls rejected by a person"}, {agent.Verdicts, "verdicts given"},
	} {
		if figure.n > 0 {
			parts = append(parts, fmt.Sprintf("%s: %d", figure.what, figure.n))
		}
	}
	for _, item := range b.agenda {
		if slices.Contains(item.Signal.Agents, agent.Name) {
			parts = append(parts, "involved in "+item.Signal.ID)
		}
	}
	return strings.Join(parts, "; ")
}

// counterpoint words a finding against a signal so that it stands by itself.
func counterpoint(signal telemetry.Signal, example telemetry.Example) string {
	if signal.Kind == telemetry.OversizedRevert {
		return "a size limit would also have stopped commit " + example.Ref + ", which nobody had to revert: " + example.Text
	}
	return example.Text
}
