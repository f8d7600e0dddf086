package weekly

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"dissonance/assembly/internal/playbook"
	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/run"
	"dissonance/telemetry"
)

// longestQuotation is the most characters of a case that an objection quotes.
const longestQuotation = 90

// objectionFrom words what the seat's answers come to, and marks it by what code knows. It gives nothing if the seat was asked nothing.
func objectionFrom(p playbook.Proposal, stop *questionedStop, seat protocol.Player) (run.Objection, bool) {
	asked := slices.DeleteFunc(slices.Clone(p.Cases), func(c telemetry.Case) bool { return c.Belief == nil })
	slices.SortStableFunc(asked, func(a, b telemetry.Case) int { return cmp.Compare(*a.Belief, *b.Belief) })
	struck := p.Struck()
	void := seat.AtChance || len(p.Examinations) > 0 && !slices.ContainsFunc(p.Examinations, func(x run.Examination) bool { return x.Void == "" })
	wrongStop := stop != nil && stop.belief >= 0.5 && !void
	var o run.Objection
	switch {
	case len(struck) > 0 && (!wrongStop || stop.Troubled):
		o = struckCases(p, struck, len(asked))
	case wrongStop || stop != nil && len(asked) == 0:
		o = questioned(p, *stop, wrongStop)
		if !wrongStop && !void {
			o.Text = "It would let no stop through. " + o.Text
		}
	case len(asked) > 0:
		o = weakest(asked[0].Label(), asked[0].Quote)
		o.Facts, o.Private = []string{asked[0].Finding}, asked[0].Conversation != ""
		if !void {
			o.Text = "All held. " + o.Text
		}
	default:
		return o, false
	}
	o.Package, o.Source, o.Tallied = p.Number, run.FromSeat, true
	return o, true
}

func struckCases(p playbook.Proposal, struck []telemetry.Case, asked int) run.Objection {
	least := slices.MinFunc(struck, func(a, b telemetry.Case) int { return cmp.Compare(*a.Belief, *b.Belief) })
	o := run.Objection{
		Kind: run.WeakEvidence, Severity: run.Minor, Status: run.Upheld, Facts: []string{least.Finding}, Private: least.Conversation != "",
		Text:   fmt.Sprintf("%d of the %d cases that it read do not show the trouble, least of all %s: %s", len(struck), asked, least.Label(), closing(least.Quote)),
		Ruling: "It told the other cases from decoys, so these are struck.",
		Check:  "Read them with `dissonance cases`, and mark each right or wrong.",
	}
	if len(struck) == 1 {
		o.Text = fmt.Sprintf("One of the %d cases that it read does not show the trouble, %s: %s", asked, least.Label(), closing(least.Quote))
		o.Ruling = "It told the other cases from decoys, so this one is struck."
	}
	if p.Collapsed() || 2*len(struck) > len(p.Cases) {
		o.Severity = run.Major
	}
	return o
}

// questioned holds an objection to a stop against what followed that stop.
func questioned(p playbook.Proposal, stop questionedStop, wrong bool) run.Objection {
	name := fmt.Sprintf("commit %s (%s)", telemetry.Case{Commit: stop.Commit}.Label(), quoted(stop.Quote))
	if stop.Conversation != "" {
		name = fmt.Sprintf("a step of %s on %s", telemetry.Case{Conversation: stop.Conversation}.Label(), stop.Time.UTC().Format("Jan 2 at 15:04"))
	}
	o := run.Objection{
		Kind: run.SideEffect, Severity: run.Minor, Status: run.Untested, Facts: []string{p.Signal.ID}, Private: stop.Conversation != "",
		Text:  fmt.Sprintf("The stop that it found least needed is %s: %s.", name, stop.Why),
		Check: "Read the replay's stops, and see how many you would have let through.",
	}
	if wrong {
		o.Text = fmt.Sprintf("It would have let through %s, which the check stops: %s.", name, stop.Why)
	}
	switch {
	case stop.Troubled:
		o.Status, o.Ruling = run.Refuted, "That stop is one of the cases, or one of them followed it."
	case wrong && p.Traceable():
		o.Status, o.Ruling = run.Upheld, "No case of the trouble followed that stop."
	}
	return o
}

func weakest(name, quote string) run.Objection {
	return run.Objection{
		Kind: run.WeakEvidence, Severity: run.Minor, Status: run.Untested,
		Text: fmt.Sprintf("The weakest case is %s: %s", name, closing(quote)), Check: "Read it among the others, and see whether it belongs.",
	}
}

func quoted(text string) string { return "“" + telemetry.Excerpt(text, longestQuotation) + "”" }

// closing is a quotation that ends a sentence.
func closing(text string) string {
	q := quoted(text)
	if last, _ := utf8.DecodeLastRuneInString(strings.TrimSuffix(q, "”")); strings.ContainsRune(".?!…", last) {
		return q
	}
	return q + "."
}
