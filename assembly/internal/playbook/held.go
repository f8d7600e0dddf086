package playbook

import (
	"slices"

	"dissonance/assembly/run"
	"dissonance/telemetry"
)

// inTheWay is the kind of the stand-in signal for a check that only hinders.
const inTheWay telemetry.SignalKind = "check-in-the-way"

// enforced reports whether the project has all of a draft's checks, whoever applied them.
func enforced(draft Draft, held []run.HeldCheck) bool {
	lacks := func(c telemetry.Check) bool {
		return !slices.ContainsFunc(held, func(h run.HeldCheck) bool { return h.ID == c.WithID().ID || h.Fingerprint == c.Fingerprint() })
	}
	return len(draft.Checks) > 0 && !slices.ContainsFunc(draft.Checks, lacks)
}

// liftings returns an item for the first check that only gets in the way, unless its trouble was seen to fall with it.
func liftings(evidence run.Evidence) []Item {
	for _, held := range evidence.Checks {
		if held.Check == nil || slices.ContainsFunc(evidence.FollowUp, func(e run.Entry) bool {
			return e.Result != run.Mixed && e.Result != run.Waiting && e.Work != nil && run.IndexOfCheck(e.Work.Checks, *held.Check) >= 0
		}) {
			continue // and one that lost is undone whole
		}
		if item := lifting(*held.Check, held.Hindrance); !decidedOn(item.Drafts[0], evidence.Precedents) {
			return []Item{item}
		}
	}
	return nil
}

func lifting(c telemetry.Check, hindrance string) Item {
	signal := telemetry.Signal{ID: WeekFact, Kind: inTheWay, Subject: c.ID, Count: fewCases, Summary: "The check " + c.ID + " only gets in the way. " + hindrance}
	draft := newDraft(signal, "remove", run.Metric{}, 1)
	draft.Title, draft.Action, draft.Metric, draft.Particular = "Remove the check "+c.ID+", which only gets in the way", run.RemoveCheck, run.Metric{}, true
	draft.Change, draft.Lifts = run.Printable(c.String()), []telemetry.Check{c}
	draft.Weakness = run.Objection{
		Kind: run.UnverifiedAssumption, Text: "It may guard against something that is rare and costly, and a narrower check might do that with no hindrance.",
		Check: "Read its stops with `dissonance replay .dissonance.toml`, and see whether they share a path that it could leave out.",
	}
	return Item{Signal: signal, Drafts: []Draft{draft}}
}

// reverse has a draft take back the checks and edits of the package that lost.
func (draft *Draft) reverse(action run.Action, lost run.Work) {
	back := lost.Reverse()
	draft.Checks, draft.Lifts, draft.Edits = back.Checks, back.Lifts, back.Edits
	switch action {
	case run.Enforce:
		draft.Action = run.RemoveCheck
	case run.RemoveCheck:
		draft.Action = run.Enforce
	case run.EditRule:
		draft.Action, draft.Change = run.EditRule, "Put back the lines that this changed: "+draft.Change
	}
}
