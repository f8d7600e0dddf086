package eval

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"dissonance/assembly/internal/playbook"
	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/internal/protocol/weekly"
	"dissonance/assembly/run"
	"dissonance/telemetry"
)

// Evidence is the labelled cases that were to be had.
type Evidence struct {
	From     string
	Findings []Finding
	// Missing counts those that were not, and Why gives the reasons.
	Missing int
	Why     []string
}

// Lack records that so many labelled cases cannot be asked about.
func (e *Evidence) Lack(n int, why string) {
	if n > 0 {
		e.Missing, e.Why = e.Missing+n, append(e.Why, fmt.Sprintf("%d of the labelled cases: %s", n, why))
	}
}

// A Finding is all that the seat would be asked about one.
type Finding struct {
	run.CaseFinding
	// excerpts go with the items.
	excerpts []excerpt
	private  bool
}

// NewFinding takes those of a signal's cases that have a label, by id, and removes their labels from truths.
// It adds its decoys, and as many other cases as an assembly has time for. With no labelled case it has no items.
func NewFinding(repository string, until time.Time, signal telemetry.Signal, exhibit playbook.Exhibit, truths map[telemetry.CaseKey]bool) Finding {
	f := Finding{CaseFinding: run.CaseFinding{Repository: repository, Until: until, Kind: string(signal.Kind), Subject: signal.Subject}, private: exhibit.Private}
	add := func(id, label, text string) {
		f.Items = append(f.Items, run.CaseItem{ID: id, Excerpt: telemetry.Digest(text)[:8], Label: label, Beliefs: map[string]float64{}})
		f.excerpts = append(f.excerpts, excerpt{exhibit.Question, text})
	}
	var others []telemetry.Case
	for _, c := range signal.Cases {
		if truth, known := truths[signal.KeyOf(c)]; known {
			add(c.ID(), map[bool]string{true: run.TrueCase, false: run.FalseCase}[truth], c.Shown())
			delete(truths, signal.KeyOf(c))
		} else {
			others = append(others, c)
		}
	}
	if len(f.Items) == 0 {
		return f
	}
	for _, c := range others[:min(len(others), max(0, weekly.MostCases-len(f.Items)))] {
		add(c.ID(), run.UnlabelledCase, c.Shown())
	}
	for _, decoy := range exhibit.Decoys {
		add("", run.Decoy, decoy)
	}
	return f
}

func isLabelled(item run.CaseItem) bool {
	return item.Label == run.TrueCase || item.Label == run.FalseCase
}

// CrossExamine puts every excerpt to both models. It goes model by model and question by question,
// so that a local server loads each model and reads each question once.
func CrossExamine(ctx context.Context, clerk *protocol.Clerk, evidence Evidence, cast Cast) (*run.CaseTrial, error) {
	if cast.Members.Withheld || cast.Seat.Withheld {
		evidence.withholdPrivate()
	}
	findings := evidence.Findings
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(a.excerpts[0].question, b.excerpts[0].question) })
	for _, player := range []protocol.Player{cast.Seat, cast.Members} {
		for n, f := range findings {
			for i, e := range f.excerpts {
				belief, given, err := believe(ctx, clerk, player, fmt.Sprintf("cases, finding %d of %d, excerpt %d", n+1, len(findings), i+1), e)
				if err != nil {
					return nil, err
				} else if given {
					f.Items[i].Beliefs[player.Model] = belief
				}
			}
		}
	}
	return caseTrial(evidence, cast.Members.Model, cast.Seat.Model), nil
}

func (e *Evidence) withholdPrivate() {
	withheld := 0
	e.Findings = slices.DeleteFunc(e.Findings, func(f Finding) bool {
		for _, item := range f.Items {
			withheld += when(f.private, isLabelled(item)).hits
		}
		return f.private
	})
	e.Lack(withheld, "they are the text of conversations, which leaves this machine only with members.send_text")
}
