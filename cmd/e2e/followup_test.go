package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"dissonance/assembly/run"
)

const notFound = "pnpm: command not found"

// errorsThen is a team with 20 errors a week for five weeks, and then so many in each week.
func errorsThen(t *testing.T, after ...int) *world {
	t.Helper()
	w := newWorld(t, twoModels)
	w.Settings(oneWeekReview)
	counts := append([]int{20, 20, 20, 20, 20}, after...)
	h := new(history).weeks(-5, failures(notFound), counts...).weeks(-5, fineCalls, slices.Repeat([]int{60}, len(counts))...)
	return w.record(h.ends(len(after)))
}

func TestThePlaceboSeldomWins(t *testing.T) {
	t.Parallel()
	bundles, err := filepath.Abs("../../../shared/samples/git")
	if _, missing := os.Stat(bundles); err != nil || missing != nil {
		t.Skip("the sample histories are not here")
	}
	w := newWorld(t, twoModels)
	w.Settings(oneWeekReview) // the histories are short, so few packages would outlast four
	// Weeks end on Monday, as the default schedule has them.
	w.placebo(filepath.Join(bundles, "gastown.bundle"), monday(-7), 8)
	w.placebo(filepath.Join(bundles, "beads.bundle"), monday(5), 8)
	ledger := w.ledger()
	results, settled := countResults(ledger)
	t.Log(results)
	if settled < 8 || 5*results[run.Win] > settled {
		t.Errorf("%d settled, and %d of them won", settled, results[run.Win])
	}
	last := slices.IndexFunc(ledger.Outcomes, func(e run.Entry) bool { return e.Project == "gastown" })
	mustContain(t, ledger.Outcomes[last].Why, "runs past the last event")
}

// Each team has a trouble at a steady rate, but for a flare in one week, after which a remedy is applied and nothing changes.
func TestThePlaceboSeldomWinsAfterAFlare(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoModels)
	w.Settings(oneWeekReview)
	troubles := []maker{failures(notFound), failures("jq: command not found"), stuckTasks, failures(notFound), stuckTasks}
	for seed, cases := range troubles {
		w.Repo = filepath.Dir(w.Write(fmt.Sprint("team", seed, "/README.md"), ""))
		h := &history{random: rand.New(rand.NewPCG(uint64(seed), 1))}
		w.record(h.weeks(-5, cases, 20, 20, 20, 20, 60, 20).weeks(-5, fineCalls, slices.Repeat([]int{60}, 6)...).ends(1)).treat()
	}
	ledger := w.ledger(untilWeek(1))
	results, settled := countResults(ledger)
	if met := metTheirTarget(ledger); settled < 5 || 5*results[run.Win] > settled || 2*met < settled {
		t.Errorf("of %d settled, %d met their target by chance, and the results are %v", settled, met, results)
	}
}

// metTheirTarget counts those that would win if only the figure afterwards were looked at.
func metTheirTarget(ledger run.Ledger) (met int) {
	for _, e := range ledger.Outcomes {
		if e.Result != run.Waiting && !e.Metric.Rises && e.Reading.After <= float64(e.Metric.Target) {
			met++
		}
	}
	return met
}

// TestPlaceboOnAnyHistory gives the figures in docs/measured.md.
func TestPlaceboOnAnyHistory(t *testing.T) {
	var repository, first, review string
	var weeks int
	if _, err := fmt.Sscan(os.Getenv("DISSONANCE_TEST_PLACEBO"), &repository, &first, &weeks, &review); err != nil {
		t.Skip(`set DISSONANCE_TEST_PLACEBO to "REPOSITORY FIRST-DATE WEEKS REVIEW-PERIOD"`)
	}
	start, err := time.Parse(time.DateOnly, first)
	if err != nil {
		t.Fatal(err)
	}
	w := newWorld(t, twoModels)
	w.Settings(fmt.Sprintf("[assembly]\nreview_period = %q\n", review))
	w.placebo(repository, start, weeks)
	ledger := w.ledger()
	results, settled := countResults(ledger)
	t.Logf("%v; %d of the %d settled met their target", results, metTheirTarget(ledger), settled)
	if 5*results[run.Win] > settled {
		t.Error("more than one in five won")
	}
}

func TestAHalvedRateWins(t *testing.T) {
	t.Parallel()
	shapes := []struct {
		cases  maker
		before []int
		review int
		// kept makes the cases of a team that keeps the rule, where those differ.
		kept maker
	}{
		{failures(notFound), []int{20, 20, 20, 20, 20}, 1, nil},
		{failures("jq: command not found"), []int{20}, 4, nil},
		{failures(notFound), []int{20, 20, 20, 20, 45}, 1, nil},
		{failures(notFound), []int{20, 20}, 1, nil},
		{stuckTasks, []int{20, 20, 20}, 4, nil},
		{seldomTestedFixes, []int{20, 20, 20, 20, 120}, 4, testedFixes},
		{oversizedReverts, []int{20, 20, 20}, 1, nil},
	}
	const seeds = 2
	wins := map[int]int{}
	for _, after := range []int{10, 20} {
		for i, shape := range shapes {
			w := newWorld(t, twoModels)
			w.Settings(fmt.Sprintf("[assembly]\nreview_period = \"%dw\"", shape.review))
			for seed := range seeds {
				w.Repo = filepath.Dir(w.Write(fmt.Sprint("team", seed, "/README.md"), ""))
				h, counts := &history{random: rand.New(rand.NewPCG(uint64(seed), uint64(i)))}, slices.Concat(shape.before, slices.Repeat([]int{after}, shape.review))
				if shape.kept == nil {
					shape.kept = shape.cases
				}
				h.weeks(-len(shape.before), shape.cases, shape.before...).weeks(0, shape.kept, counts[len(shape.before):]...)
				h.weeks(-len(shape.before), commitsOf("add", "docs/a.md"), slices.Repeat([]int{80}, len(counts))...)
				w.record(h.ends(shape.review)).treat()
			}
			ledger := w.ledger(untilWeek(shape.review))
			results, settled := countResults(ledger)
			equal(t, "the number settled", settled, seeds)
			wins[after] += results[run.Win]
			for _, e := range ledger.Outcomes {
				t.Log(after, e.Metric.Kind, e.Result, e.Figures(), e.Why)
			}
		}
	}
	all := seeds * len(shapes)
	t.Logf("of %d, %d win when halved and %d when unchanged", all, wins[10], wins[20])
	if 5*wins[10] < 4*all || 5*wins[20] > all {
		t.Error("that is out of bounds")
	}
}

func TestHistoryReplaysInAnyOrder(t *testing.T) {
	t.Parallel()
	w := errorsThen(t, 10, 10)
	before, _ := w.Exits(0, "retro", "--json", untilWeek(1))
	r := w.adopt()
	mustContain(t, w.outcome(), "waiting: Not applied yet")
	w.Exits(2, "applied", r.ID, "--package=3")
	w.Exits(2, "applied", r.ID, "--at=2020-01-01")
	w.Exits(2, "applied", r.ID, "--at=2190-01-01")
	w.Exits(0, "applied", r.ID, "--at=2026-03-09")
	w.Exits(0, "applied", r.ID) // which keeps the time

	retro, _ := w.Exits(0, "retro", "--json", untilWeek(1))
	equal(t, "the follow-up", gjson.Get(retro, "follow_up.0.[result,reading.before,reading.peak,reading.after]|@ugly").Raw, `["win",20,20,10]`)
	equal(t, "the hash", gjson.Get(retro, "hash").Str, gjson.Get(before, "hash").Str)
	mustContain(t, w.outcome("--until=2026-03-15"), "waiting: Its review period ends on 2026-03-16")
	equal(t, "when it settled", w.ledger().Outcomes[0].Settled, monday(1))
	for _, command := range [][]string{{"retro"}, {"retro", "--markdown"}, {"convene", "--no-model"}} {
		out, _ := w.Exits(0, append(command, untilWeek(1))...)
		opening, _, _ := strings.Cut(out, "tool calls")
		mustContain(t, opening, "Earlier decisions", "WIN", "█████│▄", "20 before, 20 at the peak, 10 after", run.NotProof)
	}

	w.record(new(history).weeks(0, failures(notFound), 10))
	mustContain(t, w.outcome(), "mixed: There was no clear difference") // the events that came late count
	w.Exits(0, "settle", r.ID, "loss")
	mustContain(t, w.outcome(untilWeek(1)), "loss: Settled by", "had said mixed")
}

func TestWhatCannotBeMeasuredNeverWins(t *testing.T) {
	t.Parallel()
	for want, spoil := range map[string]func(*world){
		"runs past the last event": func(w *world) { w.record(new(history).weeks(0, fineCalls, 60)) },
		"too little work":          func(w *world) { w.record(new(history).weeks(0, fineCalls, 3).ends(1)) },
		"from native stop":         func(w *world) { w.record(new(history).weeks(0, commitsOf("add", "a.go"), 60, 60)) },
		"muted": func(w *world) {
			w.record(new(history).weeks(0, fineCalls, 60, 60)).Settings("[signals]\nmute = [\"recurring-error\"]")
		},
		"pruned": func(w *world) {
			w.record(new(history).weeks(0, fineCalls, 60, 60)).Exits(0, "prune", "--before=2026-03-11")
		},
	} {
		w := errorsThen(t)
		w.adopt()
		spoil(w)
		w.Exits(0, "applied", "latest", "--at=2026-03-09")
		mustContain(t, w.outcome(), "waiting: Not measured", want)
	}

	w := newWorld(t, twoModels).record(new(history).weeks(-1, commitsOf("add", "a.go"), 5).weeks(0, stuckTasks, 9, 9, 9, 9, 9))
	w.Exits(0, "convene", "--no-model", "--force", untilWeek(0))
	w.Exits(0, "ratify", "latest", "--package=1", "--accept-degraded", "--yes")
	w.Exits(0, "applied", "latest", "--at=2026-03-09")
	mustContain(t, w.outcome(), "waiting: Not measured: no signal")
}

func TestAReviewPeriodIsNotPruned(t *testing.T) {
	t.Parallel()
	w := errorsThen(t, 20, 20, 20)
	w.treat()
	w.Exits(0, "prune", "--before=2026-03-25")
	equal(t, "the rate after", w.ledger().Outcomes[0].Reading.After, 20)
}

func TestUntreatedSignalsAreTheYardstick(t *testing.T) {
	t.Parallel()
	for others, want := range map[int]string{14: "win:", 7: "mixed: It fell, but untreated signals"} {
		w := errorsThen(t, 10).record(new(history).weeks(-5, failures("the linter gave up"), 14, 14, 14, 14, 14, others).
			weeks(-5, failures("disk is full"), 14, 14, 14, 14, 14, others))
		mustContain(t, w.treat().Packages[0].Metric.Name, "not found")
		mustContain(t, w.outcome(), want)
	}
}

func TestAChangeIsAppliedWhenItsTextTurnsUp(t *testing.T) {
	t.Parallel()
	for _, committed := range []bool{true, false} {
		w := errorsThen(t, 20, 10, 10)
		w.gitAt(monday(-9), "init", "--quiet")
		rule := "# Rules\n\n- " + strings.Replace(w.adopt().Packages[0].Change, " ", "\n  ", 9) + "\n"
		file := w.Write("shop/CLAUDE.md", rule)
		if committed {
			w.gitAt(monday(1), "add", ".")
			w.gitAt(monday(1), "commit", "--quiet", "--message=Add a rule")
			w.Write("shop/CLAUDE.md", rule+"- Be brief.\n")
			w.gitAt(monday(2), "commit", "--quiet", "--all", "--message=Add another")
		} else if err := os.Chtimes(file, monday(1), monday(1)); err != nil {
			t.Fatal(err)
		}
		e := w.ledger().Outcomes[0]
		equal(t, "the entry", fmt.Sprint(e.AppliedBy, " ", e.Applied.Format(time.DateOnly), " ", e.Result), "CLAUDE.md 2026-03-16 win")
	}
}

func TestALossInvitesUndoingAndWeighsTheVoters(t *testing.T) {
	t.Parallel()
	w := errorsThen(t, 45, 20)
	w.Ollama.Script(func(c chat) string { return c.Reply() })
	first := w.Run(0, "convene", untilWeek(0), "--seed=1")
	w.Exits(0, "ratify", "latest", "--package=1", "--yes", "--accept-degraded")
	rules := w.Write("shop/AGENTS.md", "Be brief, please.\n\n"+first.Packages[0].Change)
	w.Exits(0, "applied", "latest", "--at=2026-03-09")

	next := w.Run(0, "convene", untilWeek(1), "--seed=1")
	undo := next.Packages[0]
	equal(t, "the first package", fmt.Sprint(undo.Title, undo.Action, undo.Change), fmt.Sprint("Undo: "+first.Packages[0].Title, run.RemoveRule, first.Packages[0].Change))
	equal(t, "its metric", fmt.Sprint(undo.Metric.Baseline, undo.Metric.Target), "45 20")
	equal(t, "the weight of one who backed the loss", undo.Vote.Votes[0].Believability, 0.333)
	mustContain(t, fmt.Sprint(w.transcript(next.ID).Transcript), "turned out a loss")
	ledger := w.ledger()
	equal(t, "the seat's record", fmt.Sprint(ledger.Seat.Tiers[0].Tier, ledger.Seat.Tiers[0].Voted, ledger.Seat.Kill.Status), "unverified2pending")

	w.Exits(0, "ratify", "latest", "--package=1", "--yes", "--accept-degraded")
	mustContain(t, w.outcome(), "Not applied yet")
	w.Write("shop/AGENTS.md", "Be brief, please.\n")
	equal(t, "where the removal was seen", w.ledger().Outcomes[0].AppliedBy, filepath.Base(rules))
	again, _ := w.Exits(0, "convene", "--no-model", "--json", untilWeek(1))
	mustLack(t, gjson.Get(again, "packages").Raw, "Undo:")
}

func TestMutingIsCheckedOnTheFrozenWindow(t *testing.T) {
	t.Parallel()
	// Only an earlier version proposed to mute a signal, so a package is made to look like one of its.
	w := newWorld(t, "").record(new(history).weeks(-1, stuckTasks, 2))
	result := w.Run(0, "convene", untilWeek(0)).Result
	mute := &result.Packages[0]
	mute.Action, mute.Change = run.Tune, "[signals]\nmute = ['stuck']"
	text, _ := json.Marshal(result)
	w.tamper(fmt.Sprintf("UPDATE runs SET result = '%s', hash = '%x'", strings.ReplaceAll(string(text), "'", "''"), sha256.Sum256(text)))
	w.Exits(0, "ratify", "latest", "--package=1", "--yes", "--accept-degraded")
	mustContain(t, w.outcome(), "waiting: Not applied")
	w.Settings(mute.Change)
	mustContain(t, w.outcome(), "win:", "no longer raises")
	w.Settings("")
	mustContain(t, w.outcome(), "mixed:", "still raises")
}
