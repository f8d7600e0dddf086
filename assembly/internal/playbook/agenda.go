package playbook

import (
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
// that repeat a higher one, and those whose ratified remedy is still on trial. The undoing of a change
// that lost comes first. Signals that have resolved, and standing conditions that a decided run has held,
// may fill an agenda but do not call an assembly. With force there is always an item.
func Agenda(evidence run.Evidence, settled []telemetry.SignalKind, review time.Duration, force bool) []Item {
	period := periodOf(evidence, review)
	agenda := append(undoings(evidence, period), liftings(evidence)...)
	var covered []telemetry.Signal
	for _, signal := range evidence.Retrospective.Signals {
		repeats := slices.ContainsFunc(covered, func(higher telemetry.Signal) bool { return 2*shared(signal, higher) > len(signal.Events) })
		if repeats || len(agenda) == longestAgenda {
			continue
		}
		if onTrial(signal, evidence.Precedents) && !force {
			covered = append(covered, signal)
			continue
		}
		if item := itemFor(signal, evidence, period); len(item.Drafts) > 0 {
			agenda, covered = append(agenda, item), append(append(covered, signal), joined(signal, evidence)...)
		}
	}
	calls := func(item Item) bool {
		return force || item.Signal.Resolved == "" && !slices.Contains(settled, item.Signal.Kind)
	}
	switch {
	case slices.ContainsFunc(agenda, calls):
		return agenda
	case !force:
		return nil
	}
	return []Item{itemFor(weekSignal(evidence.Retrospective), run.Evidence{}, period)}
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
	record := telemetry.Cure{
		Name: "record-verdicts", Action: "record", Title: "Record every review verdict",
		Text: "After every review, log its result: `dissonance record --kind verdict --agent <reviewer> --task <task> --outcome <pass or block> " +
			"--detail \"<the reason>\"`. A verdict that is not logged cannot show a stuck or rubber-stamped task.",
	}
	record.Weakness.Kind, record.Weakness.Text = string(run.WeakEvidence), "No signal fired in this window, so nothing shows that there is a problem to find."
	record.Weakness.Test = "Record verdicts for a week, and see whether any signal follows."
	return telemetry.Signal{
		ID: WeekFact, Kind: unmeasured, Summary: "No signal is open in this window, and the run was forced.",
		Metric: telemetry.Metric{Kind: unmeasured, Name: "recorded verdicts", Rises: true, Value: verdicts.Block + verdicts.Pass},
		Cures:  []telemetry.Cure{record},
	}
}

// itemFor drafts the signal's cures, less those that the project has or that a person has decided on.
func itemFor(signal telemetry.Signal, evidence run.Evidence, period run.Metric) Item {
	item := Item{Signal: signal}
	for _, cure := range signal.Cures {
		draft := cureDraft(signal, cure, evidence, period)
		_, written := ruleLike(draft.Change, evidence.Rules, sameRule)
		if held := written && draft.Rewordable() || enforced(draft, evidence.Checks); !held && !decidedOn(draft, evidence.Precedents) {
			item.Drafts = append(item.Drafts, draft)
		}
	}
	return item
}

func decidedOn(draft Draft, precedents []run.Precedent) bool {
	return slices.ContainsFunc(precedents, func(p run.Precedent) bool {
		return p.Remedy == draft.Remedy && (p.Fate != run.FateDeclined || !p.Deferred)
	})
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
