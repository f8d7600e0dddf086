package web

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"dissonance/assembly/run"
	"dissonance/telemetry"
)

// A packageView is a package with the case against it, and what that changed.
type packageView struct {
	run.Package
	citer
	Findings []signalView
	// OwnProblem is the problem, where it adds to the findings.
	OwnProblem string
	// Kept and Added are the change, parted where an amendment was appended. Replaced is set where it was rewritten.
	Kept, Added string
	Replaced    bool
	Seat        run.Seat
	FromSeat    []run.Objection
	FromChecks  []run.Objection
	Effect      string
	Tallies     []tallyView
	Fate        run.Fate
	List        caseListView
}

func (v runView) packageView(p run.Package) packageView {
	view := packageView{Package: p, citer: v.citer, OwnProblem: p.Problem, Kept: p.Change, Seat: v.Run.Seat}
	for _, id := range p.Facts {
		if signal, ok := v.Run.Evidence.Signal(id); ok {
			view.Findings = append(view.Findings, newSignalView(signal, v.events()))
			if signal.Summary == p.Problem {
				view.OwnProblem = ""
			}
		}
	}
	if added, appended := strings.CutPrefix(p.Change, p.Before); appended {
		if p.Before != "" {
			view.Kept, view.Added = p.Before, added
		}
	} else {
		view.Replaced = true
	}
	for _, objection := range v.Run.ObjectionsTo(p.Number) {
		if objection.Source == run.FromSeat {
			view.FromSeat = append(view.FromSeat, objection)
		} else {
			view.FromChecks = append(view.FromChecks, objection)
		}
	}
	if view.FromSeat != nil {
		view.Effect = effectOn(p)
	}
	if p.Vote != nil && p.Vote.Carried {
		view.Tallies = []tallyView{newTallyView("The vote; dissent gave no cause for another", *p.Vote)}
	} else if p.Control != nil && p.Vote != nil {
		view.Tallies = []tallyView{newTallyView("Before dissent", *p.Control), newTallyView("After dissent", *p.Vote)}
	}
	if v.Run.Decision != nil {
		view.Fate = v.Run.Decision.FateOf(p.Number)
	}
	return view
}

// Unit is the metric in words, less the two figures that are set beside it.
func (p packageView) Unit() string {
	return strings.Replace(p.Metric.String(), fmt.Sprintf(", from %d to %d", p.Metric.Baseline, p.Metric.Target), "", 1)
}

// OwnChecks are the checks that the change does not spell out.
func (p packageView) OwnChecks() []telemetry.Check {
	return slices.DeleteFunc(slices.Clone(p.Checks), func(c telemetry.Check) bool { return strings.Contains(p.Change, c.String()) })
}

type stopView struct {
	telemetry.Stop
	Label string
}

// Stops are those that the replay lists: first those that no case followed, and then the latest first.
func (p packageView) Stops() (stops []stopView) {
	if p.Replay == nil {
		return nil
	}
	for _, troubled := range []bool{false, true} {
		for _, stop := range slices.Backward(p.Replay.Stopped) {
			if stop.Troubled == troubled {
				stops = append(stops, stopView{stop, telemetry.Case{Commit: stop.Commit, Conversation: stop.Conversation}.Label()})
			}
		}
	}
	return stops
}

// effectOn says what the seat's objection did to one package, and no more.
func effectOn(p run.Package) string {
	var deeds []string
	if n := len(p.Struck()); n > 0 {
		deeds = append(deeds, english.Plural(n, "case was", "cases were")+" struck")
	}
	if p.Narrowed() && p.ReplayBefore != nil {
		deeds = append(deeds, "the check was narrowed")
	} else if p.Narrowed() {
		deeds = append(deeds, "the text was amended")
	}
	voted := p.Control != nil && p.Vote != nil
	switch {
	case p.Displaced():
		deeds = append(deeds, "the package was dropped")
	case p.Swayed():
		deeds = append(deeds, fmt.Sprintf("the vote went from %s to %s", p.Control.Outcome, p.Vote.Outcome))
	case voted && p.Control.Outcome != p.Vote.Outcome:
		deeds = append(deeds, "the outcome differs only because a member missed one of the two votes")
	case !p.Changed():
		return "Nothing. It changed no case, no check and no outcome."
	case voted:
		deeds = append(deeds, "the outcome stayed the same")
	}
	return capital(english.OxfordWordSeries(deeds, "and")) + "."
}

type tallyView struct {
	run.Tally
	Name  string
	Parts []part
}

func newTallyView(name string, t run.Tally) tallyView {
	return tallyView{t, name, stack(t.Adopt+t.Defer+t.Drop, amount{"good", t.Adopt}, amount{"caution", t.Defer}, amount{"bad", t.Drop})}
}
