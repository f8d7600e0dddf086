package playbook

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"dissonance/assembly/run"
	"dissonance/telemetry"
)

// fewCases is the count below which one case more or less changes the picture.
const fewCases = 3

// A Proposal is a package with the signal that it answers.
type Proposal struct {
	Draft
	Signal telemetry.Signal `json:"signal"`
}

// LinkedTo reports whether two proposals rest on any of the same events.
func (p Proposal) LinkedTo(other Proposal) bool { return shared(p.Signal, other.Signal) > 0 }

// Check runs the built-in checks. Every package gets at least one objection, its weakest point first.
func Check(evidence run.Evidence, proposals []Proposal) []run.Objection {
	var all []run.Objection
	for i, p := range proposals {
		found := slices.Concat(dangerous(p), tooFew(p), resolved(p), sameEvents(p, proposals[:i]), invented(p),
			blindMetric(p), alreadyARule(p, evidence), decidedBefore(p, evidence.Precedents), namesNothing(p))
		slices.SortStableFunc(found, func(a, b run.Objection) int { return strings.Compare(string(a.Severity), string(b.Severity)) })
		status := run.Upheld
		if len(found) == 0 {
			found, status = objection(p.Weakness.Kind, run.Minor, p.Weakness.Text, p.Weakness.Check), run.Untested
		}
		for _, o := range found {
			o.Package, o.Source, o.Status, o.Facts = p.Number, run.FromChecks, status, append([]string{p.Signal.ID}, o.Facts...)
			all = append(all, o)
		}
	}
	return all
}

// Refuted reports whether a built-in check shows that the proposal should not be adopted.
func (p Proposal) Refuted(evidence run.Evidence) bool {
	return slices.ContainsFunc(alreadyARule(p, evidence), func(o run.Objection) bool { return o.Refutes })
}

// Doubtful reports whether the checks would question the signal itself, whatever is proposed for it.
func (item Item) Doubtful() bool {
	p := Proposal{Signal: item.Signal}
	return len(tooFew(p))+len(resolved(p)) > 0
}

func objection(kind run.ObjectionKind, severity run.Severity, text, check string) []run.Objection {
	return []run.Objection{{Kind: kind, Severity: severity, Text: text, Check: check}}
}

func tooFew(p Proposal) []run.Objection {
	if p.Signal.Count >= fewCases || p.Signal.Kind.Standing() || p.Signal.Kind == unmeasured || p.Action == run.Tune {
		return nil
	}
	severity, cases := run.Minor, "two cases"
	if p.Signal.Count < 2 {
		severity, cases = run.Major, "a single case"
	}
	return objection(run.WeakEvidence, severity, "This rests on "+cases+", which may be chance.",
		"Wait one more window and see whether it happens again.")
}

func resolved(p Proposal) []run.Objection {
	if p.Signal.Resolved == "" || p.Action == run.Tune {
		return nil
	}
	return objection(run.WeakEvidence, run.Major, "The problem may be over already: "+strings.TrimSuffix(p.Signal.Resolved, ".")+".",
		"See whether any case has come since "+p.Signal.Latest.Ref+".")
}

func sameEvents(p Proposal, earlier []Proposal) (found []run.Objection) {
	for _, other := range earlier {
		n := shared(p.Signal, other.Signal)
		if n == 0 {
			continue
		}
		severity := run.Minor
		if 2*n >= min(len(p.Signal.Events), len(other.Signal.Events)) {
			severity = run.Major
		}
		found = append(found, run.Objection{
			Kind: run.LinkedSignals, Severity: severity, Facts: []string{other.Signal.ID},
			Text: fmt.Sprintf("%s and %s have %d of their events in common, so this and package %d may treat one problem twice.",
				p.Signal.ID, other.Signal.ID, n, other.Number),
			Check: "Apply one of the two first, and see whether both figures fall.",
		})
	}
	return found
}

func invented(p Proposal) []run.Objection {
	if len(p.Unsupported) == 0 {
		return nil
	}
	return objection(run.WeakEvidence, run.Major, "The evidence does not hold "+run.Mark(english.WordSeries(p.Unsupported, "and"), p.Unsupported)+".",
		"Compare the text with `dissonance retro --explain "+p.Signal.ID+"`.")
}

func blindMetric(p Proposal) []run.Objection {
	m := p.Metric
	if p.Action != run.AddRule || m.Rises || (m.Baseline-m.Target)*m.ReviewDays >= fewCases*m.WindowDays {
		return nil
	}
	severity := run.Minor
	if m.Baseline <= m.Target {
		severity = run.Major
	}
	return objection(run.FaultyInstrument, severity,
		fmt.Sprintf("A fall in %s from %d to %d is too small to show within the review period.", m.Name, m.Baseline, m.Target),
		"Lengthen assembly.review_period, or judge the change by reading the cases.")
}

// alreadyARule sets a new rule against the written ones. One that contradicts them, or only says one again, is refuted.
func alreadyARule(p Proposal, evidence run.Evidence) []run.Objection {
	if p.Action != run.AddRule && p.Action != run.Record {
		return nil
	}
	const why = "Find out why the agents did not follow the rule that is there."
	demand := telemetry.NewDemand(p.Change, p.Checks)
	if rule, ok := demand.Contradicts(evidence.Written); ok {
		return refuted(objection(run.SideEffect, run.Major, fmt.Sprintf("This contradicts %s: “%s”", rule.Place(), rule.Text), "Change that rule first, if it is wrong."))
	}
	if rule, ok := demand.Repeats(evidence.Written); ok {
		return refuted(objection(run.SymptomNotCause, run.Major, fmt.Sprintf("This only repeats %s: “%s”", rule.Place(), rule.Text), why))
	}
	rule, similar := ruleLike(p.Change, standing(evidence), similarRule)
	if !similar {
		return nil
	}
	found := refuted(objection(run.SymptomNotCause, run.Major, fmt.Sprintf("This only repeats %s:%d: “%s”", rule.File, rule.Line, rule.Text), why))
	if len(p.Checks) > 0 { // a check is more than the prose
		found = objection(run.SymptomNotCause, run.Major, fmt.Sprintf("%s:%d already has a rule like this: “%s”", rule.File, rule.Line, rule.Text), why)
	}
	found[0].Facts = strings.Fields(rule.ID)
	return found
}

func refuted(found []run.Objection) []run.Objection {
	found[0].Refutes = true
	return found
}

// decidedBefore can fire only in a forced run that has nothing else to propose.
func decidedBefore(p Proposal, precedents []run.Precedent) []run.Objection {
	i := slices.IndexFunc(precedents, func(earlier run.Precedent) bool { return decidedOn(p.Draft, []run.Precedent{earlier}) })
	if i < 0 {
		return nil
	}
	return objection(run.WeakEvidence, run.Major,
		fmt.Sprintf("A person %s this in run %s. It is back only because this run was forced.", precedents[i].Fate, precedents[i].Run),
		"See whether anything has changed since.")
}

func namesNothing(p Proposal) []run.Objection {
	if p.Action == run.Tune || p.Action == run.RemoveRule || p.Particular || Specific(p.Change, p.Signal) {
		return nil
	}
	return objection(run.UnverifiedAssumption, run.Major,
		"The change names no file, tool, term or threshold from "+p.Signal.ID+", so it could be advice for any team.",
		"Say which of the cases it would have prevented, and how.")
}
