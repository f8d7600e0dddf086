package e2e

import (
	"slices"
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
