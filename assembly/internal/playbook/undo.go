package playbook

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"dissonance/assembly/run"
	"dissonance/telemetry"
)

const undoSuffix = "/undo"

// undoings returns an item for the newest loss whose undoing nobody has decided on. One is
// enough for a week: the rest of the triad belongs to what is happening now.
func undoings(evidence run.Evidence, period run.Metric) []Item {
	for _, p := range evidence.Precedents {
		i := slices.IndexFunc(evidence.FollowUp, func(e run.Entry) bool { return e.Run == p.Run && e.Package == p.Package })
		if p.Outcome != run.Loss || i < 0 || strings.HasSuffix(p.Remedy, undoSuffix) {
			continue
		}
		if item := undoing(p, evidence.FollowUp[i], period); !decidedOn(item.Drafts[0], evidence.Precedents) {
			return []Item{item}
		}
	}
	return nil
}

// undoing stands the precedent in for a signal, since the one that was answered need not have fired again.
func undoing(p run.Precedent, lost run.Entry, period run.Metric) Item {
	was := lost.Metric
	signal := telemetry.Signal{
		ID: p.ID, Kind: was.Kind, Subject: was.Subject, Count: max(was.Baseline, fewCases), Metric: was.Metric,
		Summary: strings.TrimSpace(fmt.Sprintf("The change %q turned out a loss. %s %s", p.Title, lost.Why, upperFirst(lost.Figures()))),
	}
	draft := newDraft(signal, "", period, 1)
	if r := lost.Reading; r != nil { // from where it is now, back to where it was
		scale := float64(period.WindowDays) / float64(was.WindowDays)
		signal.Count = max(int(math.Round(r.After*scale)), fewCases)
		draft.Metric.Baseline, draft.Metric.Target = int(math.Round(r.After*scale)), int(math.Round(r.Peak*scale))
		if r.Before != nil {
			draft.Metric.Target = int(math.Round(*r.Before * scale))
		}
		draft.Metric.Value = draft.Metric.Baseline
	}
	draft.Title, draft.Remedy, draft.Action, draft.Change = "Undo: "+p.Title, p.Remedy+undoSuffix, run.RemoveRule, lost.Change
	switch p.Action {
	case run.RemoveRule:
		draft.Action = run.AddRule
	case run.Tune:
		draft.Action, draft.Metric = "", run.Metric{}
		draft.Change = fmt.Sprintf("Take %q out of signals.mute in dissonance's settings.", signalKey(signal))
	}
	if lost.Work != nil {
		draft.reverse(p.Action, *lost.Work)
	}
	draft.Weakness = run.Objection{
		Kind: run.UnverifiedAssumption, Text: "The loss is before and after, not proof of cause. Something else may have changed in those weeks.",
		Check: "Read the cases since the change, and see whether it had a part in any of them.",
	}
	return Item{Signal: signal, Drafts: []Draft{draft}}
}

func upperFirst(text string) string {
	return strings.ToUpper(text[:min(1, len(text))]) + text[min(1, len(text)):]
}
