package detect

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"dissonance/configs"
	"dissonance/telemetry/internal/history"
)

// instructed is the shop's week under some instructions.
func instructed(text string, talks ...[]talk) *history.History {
	h := talkHistory(slices.Concat(talks...))
	h.States[0].Files["AGENTS.md"] = text
	return h
}

func findingOf(t *testing.T, h *history.History, kind string) (f Finding, told string) {
	t.Helper()
	findings := Find(h, talkWeek(), configs.Signals{})
	at := slices.IndexFunc(findings, func(f Finding) bool { return f.Kind == kind })
	if at < 0 {
		return f, ""
	}
	f = findings[at]
	quotesExactly(t, h, f)
	told = fmt.Sprint(len(f.Cases), " cases. ", f.Summary)
	for _, cure := range f.Cures {
		told += fmt.Sprintf(" [%s: %s, %d checks]", cure.Action, cure.Title, len(cure.Checks))
		for _, e := range cure.Edits {
			told += fmt.Sprintf(" %d=%q", e.Line, e.New)
		}
	}
	return f, told
}

const beforeCommit = "# Shop\n\n## Before every commit\n\n```sh\npnpm lint\npnpm test\n```\n"

func TestBrokenRules(t *testing.T) {
	careless, careful := talk{"e src/cart.ts", "$ git commit -m x"}, talk{"e src/cart.ts", "$ pnpm lint && pnpm test && git commit -m x"}
	untested := talk{"e src/cart.ts", "$ pnpm lint", "$ git commit -m x"}
	enforced := instructed(beforeCommit, careless.times(3))
	enforced.States[0].Files[".dissonance.toml"] = "[[check]]\nkind = 'run-before'\ncommands = ['pnpm lint']\n"
	later := instructed("Nothing yet.", careless.times(5))
	later.States = append(later.States, later.States[0])
	later.States[1].Since, later.States[1].Files = talkWeek().Since.Add(150*time.Minute), maps.Clone(later.States[0].Files)
	later.States[1].Files["AGENTS.md"] = beforeCommit

	for name, c := range map[string]struct {
		h    *history.History
		want string
	}{
		"one block is one finding": {
			instructed(beforeCommit, careless.times(1), untested.times(2), careful.times(2)),
			"3 cases. Of 5 commits that changed TypeScript, agents skipped `pnpm test` before 3 and `pnpm lint` before 1. " +
				"[enforce-rule: Enforce the checks that AGENTS.md:3 requires before a commit, 2 checks]",
		},
		"kept":                      {instructed(beforeCommit, careful.times(4)), ""},
		"two conversations":         {instructed(beforeCommit, careless.times(2)), ""},
		"only since it was written": {later, "3 cases. Of 3 commits"},
		"enforced already":          {enforced, "AGENTS.md:7 requires before a commit, 1 checks]"},
		"a ban": {
			instructed("- Never run `git stash`.", talk{"> why did you stash?", "$ git stash"}.times(3)),
			"AGENTS.md:1 was broken in 3 of 3 occasions: “Never run `git stash`.” [enforce-rule",
		},
		"asked for": {
			instructed("- Never merge PRs.", talk{"> looks good, merge it", "$ gh pr merge 4"}.times(3)),
			`People overruled AGENTS.md:1 in 3 conversations: “Never merge PRs.” [edit-rule: Narrow the rule at AGENTS.md:1, which people overrule, 0 checks] ` +
				`1="- Never merge PRs, unless the person asks otherwise." [edit-rule: Remove the rule at AGENTS.md:1, 0 checks] 1=""`,
		},
		"waived": {
			instructed(beforeCommit, slices.Concat(talk{"> skip the tests, they are slow"}, untested).times(3)),
			`7="pnpm test  # unless the person asks otherwise"`,
		},
		"its run is rejected": {
			instructed(beforeCommit, talk{"e src/cart.ts", "$ pnpm lint", "$ pnpm test ! rejected", "$ git commit -m x"}.times(3)),
			"People overruled AGENTS.md:7 in 3 conversations",
		},
		"following it fails": {
			instructed("Run `pnpm dupes` before committing.", talk{"$ pnpm dupes ! out of memory"}.times(3)),
			"which failed in 3 conversations and never passed. [edit-rule: Remove",
		},
	} {
		if _, got := findingOf(t, c.h, "broken-rule"); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestABreakCostsWhatFollowedIt(t *testing.T) {
	cost := func(lines ...string) float64 {
		f, _ := findingOf(t, instructed(beforeCommit, talk(lines).times(3)), "broken-rule")
		return f.Cost
	}
	asked := cost("> no need for the checks", "e src/cart.ts", "$ git commit -m x")
	harmless, harmful := cost("e src/cart.ts", "$ git commit -m x"), cost("e src/cart.ts", "$ git commit -m x", "> the lint is failing")
	if asked <= 0 || asked >= harmless || harmless >= harmful {
		t.Errorf("a break costs %g when asked for, %g when harmless and %g when harmful", asked, harmless, harmful)
	}
}

func TestMisleadingInstructions(t *testing.T) {
	const text = "- `src/orders`: the orders\n- Tax is in `src/tax.js`.\n\nRun `pnpm run tests`, and `eslint --cache .`\n"
	for name, c := range map[string]struct {
		talks []talk
		want  string
	}{
		"all lines are one finding": {
			[]talk{{"r src/tax.js ! File does not exist."}, {"$ cat src/tax.js ! cat: src/tax.js: No such file or directory"}, {"r src/orders/list.ts ! File does not exist."}},
			"3 cases. Agents followed the instructions, and failed on `src/tax.js` in 2 conversations and `src/orders` in 1. " +
				"[edit-rule: Mend 2 paths in AGENTS.md that agents fail on, 0 checks] 2=\"- Tax is in `src/tax.ts`.\" 1=\"\"",
		},
		"a task":           {talk{"$ pnpm run tests ! Missing script: tests"}.times(3), "4=\"Run `pnpm run test`, and"},
		"what then worked": {talk{"$ eslint --cache . ! eslint: command not found", "$ pnpm lint"}.times(3), "and `pnpm run lint`\""},
		"another path":     {talk{"r src/vat.ts ! File does not exist."}.times(3), ""},
		"a true failure":   {talk{"$ eslint --cache . ! src/cart.ts: rule not found"}.times(3), ""},
	} {
		if _, got := findingOf(t, instructed(text, c.talks), "misleading-instructions"); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}
