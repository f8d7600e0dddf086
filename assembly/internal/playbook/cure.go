package playbook

import (
	"slices"

	"dissonance/assembly/run"
	"dissonance/telemetry"
)

// joined returns the signals that share a signal's cure.
func joined(signal telemetry.Signal, evidence run.Evidence) (others []telemetry.Signal) {
	for _, id := range signal.Joined {
		if other, ok := evidence.Signal(id); ok {
			others = append(others, other)
		}
	}
	return others
}

// cureDraft makes a package of a detector's cure. One that enforces a rule is measured by the trouble that the rule is meant to end, where there is one.
func cureDraft(signal telemetry.Signal, cure telemetry.Cure, evidence run.Evidence, period run.Metric) Draft {
	draft, others := newDraft(signal, cure.Name, period, cure.Keep), joined(signal, evidence)
	draft.Action = run.Action(cure.Action)
	if draft.Action == run.Enforce && len(others) > 0 {
		draft.Metric = newDraft(others[0], "", period, cure.Keep).Metric
	}
	for _, other := range others {
		draft.Facts, draft.Cases = append(draft.Facts, other.ID), slices.Concat(draft.Cases, other.Cases)
	}
	draft.Cases = slices.Compact(slices.SortedStableFunc(slices.Values(draft.Cases), func(a, b telemetry.Case) int { return a.Time.Compare(b.Time) }))
	draft.Title, draft.Change, draft.Exhibits = run.Printable(cure.Title), run.Printable(cure.Text), append(draft.Exhibits, ExhibitsOf(others...)...)
	draft.Checks, draft.Edits, draft.Particular = cure.Checks, cure.Edits, true
	if cure.Replay != nil {
		draft.Replay = listed(*cure.Replay)
	}
	for _, n := range cure.Narrowings {
		n.Replay = *listed(n.Replay)
		draft.Narrowings = append(draft.Narrowings, n)
	}
	draft.Weakness = run.Objection{Kind: run.ObjectionKind(cure.Weakness.Kind), Text: cure.Weakness.Text, Check: cure.Weakness.Test}
	return draft
}
