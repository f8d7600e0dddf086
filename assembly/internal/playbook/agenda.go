package playbook

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"dissonance/assembly/run"
	"dissonance/telemetry"
)

const (
	// longestAgenda is the three packages of a triad and two in reserve.
	longestAgenda = 5
	// unmeasured is the kind of the stand-in signal of a forced run that has no other.
	unmeasured telemetry.SignalKind = "unmeasured"
	// WeekFact is the id of the window's totals.
	WeekFact = "F0"
)

// An Item is a signal with what could be done about it.
type Item struct {
	Signal telemetry.Signal `json:"signal"`
	// Drafts are the remedies still open, the preferred one first.
	Drafts []Draft `json:"drafts"`
}

// Agenda returns the signals that deserve a package, by rank. An empty agenda is a quiet week.
//
// It leaves out remedies that a person has decided on or that the project already follows, signals
// that repeat a higher one or its remedies, and those whose ratified remedy is still on trial. The undoing of a change
// that lost comes first. Signals that have resolved, and standing conditions that a decided run has held,
// may fill an agenda but do not call an assembly. With force there is always an item.
func Agenda(evidence run.Evidence, settled []telemetry.SignalKind, review time.Duration, force bool) ([]Item, error) {
	book, err := load()
	if err != nil {
		return nil, err
	}
	period := periodOf(evidence, review)
	agenda := append(undoings(evidence, period), liftings(evidence)...)
	var covered []telemetry.Signal
	for _, signal := range evidence.Retrospective.Signals {
		repeats := slices.ContainsFunc(covered, func(higher telemetry.Signal) bool { return 2*shared(signal, higher) > len(signal.Events) })
		if repeats || len(agenda) == longestAgenda || signal.Kind.Standing() && !blockedOften(evidence.Retrospective) {
			continue
		}
		if onTrial(signal, evidence.Precedents) && !force {
			covered = append(covered, signal)
			continue
		}
		item, err := book.item(signal, evidence, period)
		if err != nil {
			return nil, err
		}
		if len(item.Beside(FirstChoices(agenda)).Drafts) > 0 {
			agenda, covered = append(agenda, item), append(append(covered, signal), joined(signal, evidence)...)
		}
	}
	calls := func(item Item) bool {
		return force || item.Signal.Resolved == "" && !slices.Contains(settled, item.Signal.Kind)
	}
	switch {
	case slices.ContainsFunc(agenda, calls):
		return agenda, nil
	case !force:
		return nil, nil
	}
	item, err := book.item(weekSignal(evidence.Retrospective), run.Evidence{}, period)
	return []Item{item}, err
}

// blockedOften reports whether reviews tie a standing condition to harm. Without that it is only a line in the headline.
func blockedOften(week telemetry.Retrospective) bool {
	const fewestBlocks = 10
	return week.Verdicts.Block >= fewestBlocks && week.Verdicts.Block > week.Verdicts.Pass
}

// onTrial reports whether a remedy for the signal is waiting for its outcome. A second one would blur that outcome.
func onTrial(signal telemetry.Signal, precedents []run.Precedent) bool {
	return slices.ContainsFunc(precedents, func(p run.Precedent) bool {
		key, _ := splitRemedy(strings.TrimSuffix(p.Remedy, undoSuffix))
		return p.OnTrial && key == signalKey(signal)
	})
}

// splitRemedy parts a remedy's id into the key of its signal and its name in the playbook.
func splitRemedy(id string) (key, name string) {
	cut := strings.LastIndexByte(id, '/')
	return id[:max(cut, 0)], id[cut+1:]
}

func periodOf(evidence run.Evidence, review time.Duration) run.Metric {
	window := evidence.Retrospective.Window
	return run.Metric{WindowDays: wholeDays(window.Until.Sub(window.Since)), ReviewDays: wholeDays(review)}
}

func wholeDays(d time.Duration) int { return max(1, int(d.Round(24*time.Hour).Hours()/24)) }

func weekSignal(retrospective telemetry.Retrospective) telemetry.Signal {
	verdicts := retrospective.Verdicts
	return telemetry.Signal{
		ID: WeekFact, Kind: unmeasured, Summary: "No signal is open in this window, and the run was forced.",
		Metric: telemetry.Metric{Kind: unmeasured, Name: "recorded verdicts", Rises: true, Value: verdicts.Block + verdicts.Pass},
	}
}

func (b book) item(signal telemetry.Signal, evidence run.Evidence, period run.Metric) (Item, error) {
	item := Item{Signal: signal}
	for _, cure := range signal.Cures {
		item.Drafts = append(item.Drafts, cureDraft(signal, cure, evidence, period))
	}
	item.Drafts = slices.DeleteFunc(item.Drafts, func(draft Draft) bool {
		_, written := ruleLike(draft.Change, evidence.Rules, sameRule)
		return written && draft.Action == run.AddRule || enforced(draft, evidence.Checks)
	})
	var removals []Draft
	for _, remedy := range b.Remedies {
		if remedy.Kind != signal.Kind {
			continue
		}
		draft, err := b.draft(remedy, signal, period)
		if err != nil {
			return item, err
		}
		if rule, ok := ruleLike(draft.Change, evidence.Rules, sameRule); ok {
			removals = append(removals, removalDraft(signal, rule, remedy.Name, period))
		} else {
			item.Drafts = append(item.Drafts, draft)
		}
	}
	decided := func(draft Draft) bool { return decidedOn(draft, evidence.Precedents) }
	if item.Drafts = slices.DeleteFunc(item.Drafts, decided); len(item.Drafts) > 0 {
		item.Drafts = append(item.Drafts, slices.DeleteFunc(removals, decided)...)
	}
	return item, nil
}

func decidedOn(draft Draft, precedents []run.Precedent) bool {
	return slices.ContainsFunc(precedents, func(p run.Precedent) bool {
		return p.Remedy == draft.Remedy && (p.Fate != run.FateDeclined || !p.Deferred)
	})
}

func removalDraft(signal telemetry.Signal, rule run.Rule, name string, period run.Metric) Draft {
	draft := newDraft(signal, "remove-"+name, period, 1)
	draft.Action, draft.Change = run.RemoveRule, rule.Text
	draft.Title = fmt.Sprintf("Remove a rule in %s that has not stopped %s", rule.File, signal.Metric.Name)
	draft.Facts = append(draft.Facts, rule.ID)
	draft.Weakness = run.Objection{
		Kind: run.UnverifiedAssumption, Text: "The rule may be new, or there might be more cases without it.",
		Check: "See when the rule was added, and whether the agents behind these cases read it.",
	}
	return draft
}

// shared counts the events that two signals both rest on.
func shared(a, b telemetry.Signal) int {
	if a.Kind.Standing() || b.Kind.Standing() {
		return 0
	}
	n := 0
	for _, event := range a.Events {
		if slices.Contains(b.Events, event) {
			n++
		}
	}
	return n
}
