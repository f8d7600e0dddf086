package web

import (
	"fmt"
	"strings"

	"dissonance/assembly/run"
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
}

func (v runView) packageView(p run.Package) packageView {
	view := packageView{Package: p, citer: v.citer, OwnProblem: p.Problem, Kept: p.Change, Seat: v.Run.Seat, Effect: effectOn(p)}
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
	if p.Control != nil && p.Vote != nil {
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

// effectOn says what the seat's objection did to one package, where there was a vote to measure it by.
func effectOn(p run.Package) string {
	if p.Control == nil || p.Vote == nil {
		return ""
	}
	moved, amended := p.Swayed(), p.Before != ""
	switch move := fmt.Sprintf("vote went from %s to %s.", p.Control.Outcome, p.Vote.Outcome); {
	case moved && amended:
		return "The text was amended, and the " + move
	case moved:
		return "The " + move
	case p.Control.Outcome != p.Vote.Outcome:
		return "Not the outcome: that differs only because a member missed one of the two votes."
	case amended:
		return "The text was amended, and the outcome stayed the same."
	}
	return "Nothing. The text and the outcome stayed the same."
}

type tallyView struct {
	run.Tally
	Name  string
	Parts []part
}

func newTallyView(name string, t run.Tally) tallyView {
	return tallyView{t, name, stack(t.Adopt+t.Defer+t.Drop, amount{"good", t.Adopt}, amount{"caution", t.Defer}, amount{"bad", t.Drop})}
}
