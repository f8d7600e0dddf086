package e2e

import (
	"testing"

	"github.com/tidwall/gjson"

	"dissonance/assembly/run"
)

// prune removes all that it may, and returns how many events went and how many are still needed.
func (w *world) prune(args ...string) (removed, held int64) {
	out, _ := w.Exits(0, append([]string{"prune", "--before=2027-01-01", "--json"}, args...)...)
	return gjson.Get(out, "removed").Int(), gjson.Get(out, "held").Int()
}

func TestQuietRunsKeepNothingFromPrune(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoModels).record(new(history).weeks(-3, commitsOf("add", "a.go"), 1, 1, 1))
	for week := -2; week <= 0; week++ {
		equal(t, "status", w.Run(0, "convene", "--no-model", untilWeek(week)).Status, run.Quiet)
	}
	for _, args := range [][]string{{"--dry-run"}, nil} {
		removed, held := w.prune(args...)
		equal(t, "removed and held", [2]int64{removed, held}, [2]int64{3, 0})
	}
	w.Exits(0, "check")
}

func TestOnlyTheLastRunThatStoppedShortKeepsItsWeeks(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels)
	w.Ollama.Script(func(chat) string { return "HTTP 402" })
	w.Convene(1)
	removed, _ := w.prune()
	equal(t, "removed under a run that can be resumed", removed, 0)
	w.Convene(0, "--until=2026-09-01")
	_, held := w.prune()
	equal(t, "held once a later week has had a run", held, 0)
}

func TestPruneLetsGoOnceAFollowUpIsMeasured(t *testing.T) {
	t.Parallel()
	w := errorsThen(t, 10, 10)
	w.adopt()
	w.Exits(0, "applied", "latest", "--at=2026-03-09")
	if _, held := w.prune("--before=2026-03-17"); held == 0 {
		t.Error("nothing was held for the follow-up")
	}
	won := w.outcome()
	mustContain(t, won, "win:")
	if removed, held := w.prune("--before=2026-03-09"); removed == 0 || held > 0 {
		t.Errorf("%d were removed and %d held", removed, held)
	}
	w.record(new(history).weeks(0, failures(notFound), 1))
	equal(t, "the outcome, with no baseline to measure it on again", w.outcome(), won)
}

func TestPruneFreesWhatTheLastReleasePinned(t *testing.T) {
	t.Parallel()
	w := complained(t)
	w.restore(fixtures + "/4.zip")
	w.Exits(0, "keep-text", "--yes")
	if _, held := w.prune(); held == 0 {
		t.Error("nothing was held for the open runs")
	}
	mustContain(t, w.text(), "otter")
	for _, r := range w.allRuns() {
		switch {
		case r.Status == run.Pending:
			w.Exits(0, "reject", r.ID, "--yes", "--reason=no")
		case r.Status.Resumable():
			w.Exits(0, "cancel", r.ID)
		case r.Status == run.Ratified && r.Protocol == run.Assembly:
			w.Exits(0, "settle", r.ID, "--package=2", "mixed")
		}
	}
	out, _ := w.Exits(0, "prune", "--before=2027-01-01")
	mustContain(t, out, "and 4 conversations")
	mustLack(t, w.text(), `"operation"`, `"verdict"`, `"steps"`)
	w.mustNotHold("otter")
	w.Exits(0, "check")
}
