package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"dissonance/assembly/run"
)

func TestARatifiedRemedyIsLeftToShowItsOutcome(t *testing.T) {
	t.Parallel()
	w := troubled(t, "")
	treated := w.Convene(0).Packages[0]
	w.Exits(0, "ratify", "latest", "--yes", "--accept-degraded", "--package=1")
	onSameSignal := func(p run.Package) bool { return p.Metric.Metric == treated.Metric.Metric }
	equal(t, "whether its signal gets another remedy", slices.ContainsFunc(w.Convene(0).Packages, onSameSignal), false)
	equal(t, "whether it does when forced", slices.ContainsFunc(w.Convene(0, "--force").Packages, onSameSignal), true)
}

func TestOnlyAWeighedPackageIsClosedByDecliningIt(t *testing.T) {
	t.Parallel()
	for models, comesBack := range map[string]bool{
		"granite3.3:2b 2.5 granite\n": true, // contested
		twoModels:                     true, // dropped by a model under 3B
		"gemma3:4b 4.3 gemma3\nqwen3:4b 4 qwen3\n": false,
	} {
		w := troubled(t, models)
		w.Ollama.Script(func(c chat) string { return c.Reply("answer", `"no"`, "vote", `"drop"`) })
		declined := w.Convene(0).Packages[1]
		w.Exits(0, "ratify", "latest", "--yes", "--package=1")
		equal(t, "whether it comes back with "+models, slices.ContainsFunc(w.Convene(0).Packages, func(p run.Package) bool { return p.Remedy == declined.Remedy }), comesBack)
	}
}

func TestDecidingOnAPackageTwiceIsWarnedOf(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels)
	first, second := w.Convene(0), w.Convene(0)
	_, errs := w.Exits(0, "ratify", first.ID, "--yes", "--package=2")
	mustLack(t, errs, "already")
	_, errs = w.Exits(0, "ratify", second.ID, "--yes")
	mustContain(t, errs, "Package 2 has been ratified already, in run "+first.ID)
	mustLack(t, errs, "Package 1")
}

func TestAForcedRunSaysThatItsPackageWasRejected(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	first := w.Convene(0, "--force")
	w.Exits(0, "reject", "latest", "--yes", "--reason=no")
	mustContain(t, w.Convene(0, "--force").Objections[0].Text, "rejected this in run "+first.ID)
}

func TestANoteIsNoReasonForDeclining(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels)
	w.Convene(0)
	w.Exits(0, "ratify", "latest", "--yes", "--package=2", "--reason=start on Monday")
	var reasons []string
	for _, p := range w.Convene(0, "--force").Evidence.Precedents {
		reasons = append(reasons, string(p.Fate)+":"+p.Reason)
	}
	equal(t, "what a later assembly reads", strings.Join(reasons, ", "), "declined:, ratified:start on Monday, declined:")
}

// tiedCouncil holds a council of three in which each seat backs another position.
func (w *world) tiedCouncil() run.Run {
	w.t.Helper()
	var backed atomic.Int32
	w.Ollama.Script(func(c chat) string {
		if c.Asks("backs") {
			return c.Reply("backs", fmt.Sprintf(`"%c"`, 'A'+backed.Add(1)-1))
		}
		return councilling(c)
	})
	return w.Run(0, "council", "Should we split this service?", "--seats=3")
}

func TestATiedCouncilOffersEachPosition(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoModels)
	r := w.tiedCouncil()
	equal(t, "packages", len(r.Packages), 3)
	for i, p := range r.Packages {
		equal(t, "the package", fmt.Sprint(p.Disposition, " ", p.Title), "contested "+r.Review.Sections[0].Remarks[i].Text)
	}
	mustContain(t, strings.Join(r.Notes, " "), "A (package 1), B (package 2), and C (package 3) weigh the same")
	w.Exits(2, "ratify", r.ID, "--yes", "--accept-degraded")
	_, errs := w.Exits(2, "ratify", r.ID, "--yes", "--accept-degraded", "--package=1,2")
	mustContain(t, errs, "choose one")
	handoff, _ := w.Exits(0, "ratify", r.ID, "--yes", "--accept-degraded", "--package=2")
	mustContain(t, handoff, r.Packages[1].Title)
	mustLack(t, handoff, r.Packages[0].Title, "Recommended")

	w.Exits(0, "settle", r.ID, "win")
	believed := slices.DeleteFunc(w.ledger().Standings, func(s run.Standing) bool { return s.Believability <= 0.5 })
	equal(t, "seats credited with the win", len(believed), 1)
}
