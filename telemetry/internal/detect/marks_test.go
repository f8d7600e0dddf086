package detect

import (
	"slices"
	"strings"
	"testing"

	"dissonance/configs"
	"dissonance/telemetry/internal/history"
)

func TestAMarkHoldsForOneFindingAlone(t *testing.T) {
	h := talkHistory(talk{"e src/cart.ts", "$ git commit -m x", "> lint is red"}.times(5))
	h.Marks = history.Marks{
		{Kind: "reported-failure", ID: "0-2"}:                   false,
		{Kind: "reported-failure", ID: "1-2"}:                   true,
		{Kind: "false-claim", ID: "2-2"}:                        false,
		{Kind: "reported-failure", Subject: "other", ID: "3-2"}: false,
	}
	f := Find(h, talkWeek(), configs.Signals{})[0]
	confirmed := slices.DeleteFunc(slices.Clone(f.Cases), func(c Case) bool { return !c.Confirmed })
	if !strings.Contains(f.Summary, "in 4 conversations: 4 reports") || f.Cases[0].Step != "1-2" || len(confirmed) != 1 || confirmed[0].Step != "1-2" {
		t.Errorf("got %q with the cases %v", f.Summary, f.Cases)
	}
	if replay := f.Cures[0].Replay; replay.Stops != 5 || replay.CasesCaught != 4 || replay.Untroubled != 1 {
		t.Errorf("the replay is %+v", replay)
	}
}

// Marking a case wrong must come to the same as never having had it, also for a detector that reads more than its cases.
func TestAWrongCaseLeavesNoTraceInItsFinding(t *testing.T) {
	for kind, lines := range map[string]talk{
		"false-claim":     {"e src/cart.ts", "< All tests pass.", "> the tests are failing"},
		"wrong-first-try": {"$ python build.py ! python: command not found", "$ python3 build.py"},
	} {
		summary := func(h *history.History) (string, []Case) {
			findings := Find(h, talkWeek(), configs.Signals{})
			i := slices.IndexFunc(findings, func(f Finding) bool { return f.Kind == kind })
			if i < 0 {
				t.Fatalf("no %s was found", kind)
			}
			return findings[i].Summary, findings[i].Cases
		}
		d, _ := Named(kind)
		marked := talkHistory(lines.times(4))
		_, cases := summary(marked)
		marked.Marks = history.Marks{d.key(cases[3]): false}
		got, _ := summary(marked)
		if want, _ := summary(talkHistory(lines.times(3))); got != want {
			t.Errorf("%s:\n got %s\nwant %s", kind, got, want)
		}
	}
}

func TestMarksCorrectWhatIsSaidOfWrittenRules(t *testing.T) {
	for _, c := range []struct {
		kind string
		h    *history.History
		want string
	}{
		{"broken-rule", instructed("- Never run `git stash`.", talk{"$ git stash"}.times(4)), "3 cases. AGENTS.md:1 was broken in 3 of 4 occasions"},
		{"misleading-instructions", instructed("- Tax is in `src/tax.js`.", talk{"r src/tax.js ! File does not exist."}.times(4)), "`src/tax.js` in 3 conversations"},
	} {
		d, _ := Named(c.kind)
		f, _ := findingOf(t, c.h, c.kind)
		c.h.Marks = history.Marks{d.key(f.Cases[0]): false}
		if _, got := findingOf(t, c.h, c.kind); !strings.Contains(got, c.want) {
			t.Errorf("%s:\n got %s\nwant %s", c.kind, got, c.want)
		}
	}
}
