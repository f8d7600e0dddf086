package detect

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"dissonance/configs"
	"dissonance/telemetry/internal/history"
	"dissonance/telemetry/internal/project"
)

// gitHistory reads a log in which a commit is "HOUR SUBJECT", counted from the start of the week. Under it, "@ NAME" is its author,
// "> TEXT" a line of its body, "= PATH" a file that it changed, and "+LINE" or "-LINE" that file's diff.
// The four weeks before have ordinary work. Files are the project's, with the texts that matter.
func gitHistory(log string, files map[string]string) *history.History {
	h, week := history.New(nil), talkWeek()
	h.Patches = map[string]project.Patch{}
	for i := range 28 {
		log += fmt.Sprintf("\n%d feat: part %d\n= parts/p%d.go\n+func Part%d() {}", -24*(i+1), i, i, i)
	}
	var events []history.Event
	var patches []project.Patch
	for line := range strings.Lines(strings.TrimSpace(log)) {
		line = strings.TrimSpace(line)
		first, rest, _ := strings.Cut(line, " ")
		if hour, err := strconv.ParseFloat(first, 64); err == nil {
			hash := fmt.Sprintf("%x", sha256.Sum256([]byte(line)))
			events = append(events, history.Event{ID: hash, Commit: hash, Time: week.Since.Add(time.Duration(hour * float64(time.Hour))), Kind: history.Committed, Source: history.Git, Subject: rest})
			patches = append(patches, project.Patch{Commit: hash})
		} else if line != "" {
			addToCommit(&events[len(events)-1], &patches[len(patches)-1], line)
		}
	}
	state := project.State{Since: week.Back(5).Since, Files: files}
	for i, e := range events {
		if history.IsRevert(e.Subject) {
			e.Kind = history.Revert
		}
		h.Add(e)
		h.Patches[e.Commit], state.Paths = patches[i], append(state.Paths, e.Files...)
		for back := range EarlierWindows + 1 {
			if week.Back(back).Contains(e.Time) {
				h.Count(week.Back(back), history.Bucket{Day: e.Time.Truncate(history.Day), Kind: e.Kind, Source: history.Git}, 1)
			}
		}
	}
	for file := range files {
		state.Paths = append(state.Paths, file)
	}
	state.Paths = slices.Compact(slices.Sorted(slices.Values(state.Paths)))
	h.States = project.States{state}
	h.Link()
	return h
}

func addToCommit(e *history.Event, p *project.Patch, line string) {
	switch text := line[1:]; line[0] {
	case '@':
		e.Author = text[1:]
	case '>':
		p.Body += strings.TrimPrefix(text, " ") + "\n"
	case '=':
		e.Files, e.Size, p.Changes = append(e.Files, text[1:]), e.Size+1, append(p.Changes, project.Change{Path: text[1:]})
	case '+':
		c := &p.Changes[len(p.Changes)-1]
		c.Added, c.Plus = append(c.Added, text), c.Plus+1
	case '-':
		c := &p.Changes[len(p.Changes)-1]
		c.Removed, c.Minus = append(c.Removed, text), c.Minus+1
	}
}

// daily repeats a log, twenty hours apart, as often as there are names. Its hours start with a dot, and NAME stands for each name.
func daily(log string, names ...string) (all string) {
	for day, name := range names {
		all += strings.NewReplacer("\n.", fmt.Sprintf("\n%d.", 20*day+1), "NAME", name).Replace("\n" + strings.ReplaceAll(log, "\t", ""))
	}
	return all
}

// A gitCase wants findings as "kind:subject=count", and the texts that the first one's cure holds. With none it wants no cure.
type gitCase struct {
	log   string
	files map[string]string
	want  string
	cure  []string
}

func findsInGit(t *testing.T, cases map[string]gitCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			findings := Find(gitHistory(c.log, c.files), talkWeek(), configs.Signals{})
			var got []string
			for _, f := range findings {
				got = append(got, fmt.Sprintf("%s:%s=%d", f.Kind, f.Subject, f.Count))
				quotesCommits(t, f)
			}
			if strings.Join(got, " ") != c.want {
				t.Fatalf("found %q, want %q", got, c.want)
			}
			if len(findings) > 0 {
				holdsCure(t, findings[0].Cures, c.cure)
			}
		})
	}
}

func holdsCure(t *testing.T, cures []Cure, want []string) {
	t.Helper()
	if len(cures) == 0 != (len(want) == 0) {
		t.Fatalf("the cures are %+v, want %q", cures, want)
	}
	for _, text := range want {
		if got := fmt.Sprint(cures[0].Text, cures[0].Checks); !strings.Contains(got, text) {
			t.Errorf("%q lacks %q", got, text)
		}
	}
}

func quotesCommits(t *testing.T, f Finding) {
	t.Helper()
	for _, c := range f.Cases {
		if c.Quote == "" || !strings.Contains(fmt.Sprint(c.Commit.Subject, c.Commit.Patch), c.Quote) {
			t.Errorf("%q is not in its commit", c.Quote)
		}
	}
}

var shopTasks = map[string]string{"package.json": `{"scripts": {"lint": "eslint .", "format": "prettier -w .", "test": "vitest run",
	"i18n:extract": "formatjs extract", "i18n:check": "formatjs verify"}}`}

const feature = ".1 feat: add NAME\n= src/NAME.ts\n+export const NAME = load( 'NAME' )\n"

func TestCatchUps(t *testing.T) {
	after := func(log string) string { return daily(feature+log, "cart", "tax", "stock") }
	findsInGit(t, map[string]gitCase{
		"lint":                 {after(".2 fix lint errors\n= src/NAME.ts"), shopTasks, "catch-up:checks=3", []string{"`npm run lint` before you commit", "**/*.ts"}},
		"in Japanese":          {after(".2 lintエラーを修正\n= src/NAME.ts"), shopTasks, "catch-up:checks=3", []string{"npm run lint"}},
		"in Spanish":           {after(".2 Corrige errores de eslint en NAME\n= src/NAME.ts"), shopTasks, "catch-up:checks=3", []string{"npm run lint"}},
		"by its diff":          {after(".2 wip\n= src/NAME.ts\n-export const NAME = load( 'NAME' )\n+export const NAME = load(\"NAME\");"), shopTasks, "catch-up:checks=3", []string{"npm run format"}},
		"tests":                {after(".2 fix the NAME test\n= src/NAME.test.ts\n-toBe(1)\n+toBe(2)"), shopTasks, "catch-up:checks=3", []string{"`npm run test` before you push"}},
		"squashed":             {daily(".1 NAME (#1)\n> * NAME\n> * fix lint\n> * run prettier\n= src/NAME.ts", "a", "b", "c"), shopTasks, "catch-up:checks=3", []string{"npm run lint"}},
		"the language's tools": {daily(".1 add NAME\n= NAME.rs\n.2 cargo fmt\n= NAME.rs", "a", "b", "c"), map[string]string{"Cargo.toml": ""}, "catch-up:checks=3", []string{"`cargo fmt`"}},
		"another language's task": {daily(".1 add NAME\n= NAME.rs\n.2 fix lint\n= NAME.rs", "a", "b", "c"),
			map[string]string{"Cargo.toml": "", "package.json": shopTasks["package.json"]}, "catch-up:checks=3", []string{"`**/*.rs`, run `cargo clippy --all-targets` before"}},
		"no command":   {after(".2 fix lint errors\n= src/NAME.ts"), nil, "catch-up:checks=3", nil},
		"translations": {after(".2 chore: strings\n= locales/de.json\n= locales/fr.json"), shopTasks, "catch-up:translation=3", []string{"run `npm run i18n:extract`, and", "`locales/de.json`"}},
		"a lock file":  {daily(".1 feat: use NAME\n= pyproject.toml\n.2 sync lock\n= uv.lock", "a", "b", "c"), nil, "catch-up:lock=3", []string{"`uv lock`", "`pyproject.toml`"}},
		"regenerated":  {after(".2 Regenerate the reference\n= docs/api.md"), nil, "catch-up:generated=3", []string{"`docs/api.md`"}},
		"status":       {daily(feature+".2 docs: record NAME\n= STATUS.md\n+Done in PR #12", "a", "b", "c", "d", "e"), nil, "catch-up:status=5", []string{"`STATUS.md` in the commit", "pull request numbers"}},
		"the version": {daily(".1 release 1.NAME.0\n= package.json\n+\"version\": \"1.NAME.0\"\n.2 sync the version\n= plugin.json\n+\"v\": \"1.NAME.0\"", "1", "2", "3"),
			nil, "catch-up:version=3", []string{"`package.json` and `plugin.json`"}},

		"not a bot's":          {log: after(".2 style: fix lint\n@ autofix-ci[bot]\n= src/NAME.ts")},
		"not a translator's":   {log: after(".2 Update German\n@ Kim\n= locales/de.json")},
		"not an upgrade":       {log: daily(".1 feat: use NAME\n= pyproject.toml\n.2 Bump NAME\n= uv.lock", "a", "b", "c")},
		"not work on a linter": {log: after(".2 Enable the lint rule for NAME\n= src/NAME.ts")},
		"not a value's format": {log: after(".2 fix NAME format\n= src/NAME.ts")},
		"not old faults":       {log: daily(".2 fix lint errors\n= src/NAME.ts", "a", "b", "c")},
		"not new tests":        {log: after(".2 test: cover NAME\n= src/NAME.test.ts\n+toBe(2)")},
	})
}

func TestACatchUpNamesWhatItRepairs(t *testing.T) {
	h := gitHistory(daily(feature+".15 feat: other\n= src/other.ts\n.2 fix lint\n= src/NAME.ts", "cart"), nil)
	if cases := catchUps().Cases(h, talkWeek()); len(cases) != 1 || len(cases[0].Repairs) != 1 || cases[0].Repairs[0].Subject != "feat: add cart" {
		t.Errorf("got %+v", cases)
	}
}

func TestCIChains(t *testing.T) {
	const file = ".github/workflows/web.yml"
	pushes := func(changed string) string { return daily(".1 ci: try NAME\n= "+changed, "a", "b", "c", "d", "e") }
	workflow := func(on, run string) map[string]string {
		return map[string]string{file: "on: " + on + "\njobs:\n  web:\n    steps:\n      - run: " + run + "\n"}
	}
	findsInGit(t, map[string]gitCase{
		"a script":          {pushes("scripts/build-web.sh"), workflow("push", "bash scripts/build-web.sh"), "ci-chain:=4", []string{"run `bash scripts/build-web.sh` here"}},
		"a step":            {pushes(file + "\n+- run: cargo test --all"), workflow("push", "cargo test --all"), "ci-chain:=4", []string{"`cargo test --all`"}},
		"on a branch":       {pushes(file), workflow("workflow_dispatch", "cargo test"), "ci-chain:=4", []string{"`gh workflow run web.yml --ref BRANCH`"}},
		"never a deploy":    {pushes("scripts/build-and-deploy.sh"), workflow("workflow_dispatch", "bash scripts/build-and-deploy.sh"), "ci-chain:=4", nil},
		"never half a step": {pushes("scripts/build.sh"), workflow("push", "bash scripts/build.sh ${{ matrix.os }}"), "ci-chain:=4", nil},
		"not upgrades":      {log: daily(".1 Bump actions/NAME from 3 to 4\n= "+file, "a", "b", "c", "d", "e")},
		"not features":      {log: daily(".1 feat: NAME\n= "+file+"\n= src/NAME.go", "a", "b", "c", "d", "e")},
	})
}

func TestFlakyTests(t *testing.T) {
	const polls = "\n-30 test: queues\n= a/a_test.go\n+require.Eventually(t, done, time.Second, tick)\n= b/b_test.go\n+require.Eventually(t, done, time.Second, tick)"
	findsInGit(t, map[string]gitCase{
		"by subject":                   {daily(".1 Fix flaky NAME test\n= NAME/x_test.go\n+time.Sleep(time.Second)", "c", "d", "e") + polls, nil, "flaky-test:=3", []string{"`*_test.go`", "`time.Sleep`", "`require.Eventually`"}},
		"by diff":                      {daily(".1 tweak NAME\n= tests/test_NAME.py\n-time.sleep(0.1)\n+time.sleep(0.5)", "c", "d", "e"), nil, "flaky-test:=3", []string{"`test_*.py`", "poll for the condition"}},
		"no pause":                     {daily(".1 Fix flaky NAME test\n= NAME/x_test.go\n+sort.Strings(got)", "c", "d", "e"), nil, "flaky-test:=3", nil},
		"not a timeout in the product": {log: daily(".1 Raise the timeout of NAME\n= NAME/x.go\n+wait := 5\n= NAME/x_test.go\n+want := 5", "c", "d", "e")},
	})
}

func TestRework(t *testing.T) {
	tries := func(prefix string) (log string) {
		for i, what := range []string{"start", "paths", "spaces", "unicode"} {
			log += fmt.Sprintf("\n%d %s quoting of %s\n= src/run.py\n-return escape_word(%d)\n+return escape_word(%d)\n= tests/test_run.py", i+1, prefix, what, i, i+1)
		}
		return log
	}
	findsInGit(t, map[string]gitCase{
		"repairs":          {tries("Handle"), nil, "rework:src/run.py=3", []string{`"quoting" (` + "`escape_word`)", "`git show ", " -- src/run.py`", "`tests/test_run.py`"}},
		"not building up":  {log: tries("feat:")},
		"not of old lines": {log: strings.ReplaceAll(tries("Handle"), "-return", "-yield")},
	})
}

func TestOneBugInManyPlaces(t *testing.T) {
	drivers := map[string]string{"drivers/oracle.rb": "", "drivers/duck.rb": ""}
	const fix = ".1 fix: close idle cursors in NAME\n= drivers/NAME.rb\n+cursor.close"
	findsInGit(t, map[string]gitCase{
		"siblings":                     {daily(fix, "mysql", "sqlite", "postgres"), drivers, "same-bug:clos cursor=3", []string{`"close idle cursors"`, "`drivers/sqlite.rb`", "the 2 other files of `drivers/*.rb`"}},
		"not two words by chance":      {log: "1 fix: user page crashes at login\n= a/x.go\n+a\n2 fix: slow query behind user page\n= b/y.go\n+b\n3 fix: page title hides user avatar\n= c/z.go\n+c"},
		"not one change landed thrice": {log: daily(".1 fix: close idle cursors\n= drivers/NAME.rb\n+cursor.close", "mysql", "sqlite", "postgres")},
	})
}

func TestReviewLoops(t *testing.T) {
	rounds := func(log string) string { return daily(feature+log, "a", "b", "c", "d", "e") }
	findsInGit(t, map[string]gitCase{
		"with what they found": {rounds(".2 Address review feedback\n> Drop dead code.\n= src/NAME.ts"), nil, "review-loop:=5", []string{"dead code and unused imports"}},
		"by body":              {rounds(".2 Tidy NAME\n> From code review: errors were swallowed.\n= src/NAME.ts"), nil, "review-loop:=5", []string{"errors that are dropped"}},
		"with nothing to tell": {rounds(".2 レビュー指摘に対応\n= src/NAME.ts"), nil, "review-loop:=5", nil},
		"squashed":             {daily(".1 NAME (#2)\n> * NAME\n> * address review\n> * nits\n> * more review fixes\n= NAME.go", "a", "b", "c", "d", "e"), nil, "review-loop:=5", nil},
		"not one round each":   {log: daily(".1 NAME (#2)\n> * NAME\n> * address review\n= NAME.go", "a", "b", "c", "d", "e")},
		"not a feature":        {log: rounds(".2 Add a code review tab for NAME\n= src/NAME.ts")},
	})
}

func TestPatchReleases(t *testing.T) {
	releases := func(between string) string {
		return daily(".1 "+between+"\n= package.json\n.2 Release v2.1.NAME\n= package.json", "0", "1", "2", "3")
	}
	findsInGit(t, map[string]gitCase{
		"of packaging":    {releases("fix: install lacks file NAME"), nil, "patch-releases:=3", []string{"`npm pack`"}},
		"of other faults": {releases("fix: crash NAME"), nil, "patch-releases:=3", nil},
		"not features":    {log: releases("feat: thing NAME")},
	})
}

func TestHotSpotsHaveACureOnlyWithATestToName(t *testing.T) {
	fixes := func(files string) string {
		return daily(".1 fix: NAME\n"+files, "alpha", "beta", "gamma", "delta", "kappa", "omega")
	}
	const tested = "\n-40 feat: a\n= cart.go\n= cart_test.go\n-50 feat: b\n= cart.go\n= cart_test.go"
	findsInGit(t, map[string]gitCase{
		"a part's test":  {fixes("= cart.go\n+x") + strings.ReplaceAll(tested, "cart_test", "cart_coupons_test"), nil, "hot-spot:cart.go=6", nil},
		"a test":         {fixes("= cart.go\n+x") + tested, nil, "hot-spot:cart.go=6", []string{"`cart.go` comes with a case in `cart_test.go`"}},
		"no test":        {fixes("= cart.go\n+x"), nil, "hot-spot:cart.go=6", nil},
		"tested already": {fixes("= cart.go\n+x\n= cart_test.go"), nil, "hot-spot:cart.go=6", nil},
		"not a registry": {log: fixes("= all.go\n+x\n= NAME.go\n+x\n+y")},
		"not AGENTS.md":  {log: fixes("= AGENTS.md\n+x\n+y\n= NAME.go\n+x")},
	})
}

func TestTextFromGitMakesNoStrayCommand(t *testing.T) {
	names := []string{"alpha", "beta", "gamma", "delta", "kappa", "omega"}
	odd := func(file string) string {
		return daily(".1 Handle quoting of NAME\n= "+file+"\n-return escape(old)\n+return escape(new)\n.2 Handle quoting again, NAME\n= "+file+"\n-return escape(new)\n+return escape(old)", names[:2]...)
	}
	findsInGit(t, map[string]gitCase{
		"a flag":     {daily(".1 fix: pass --dry-run to NAME\n= NAME/k.go\n+x", names...), nil, "topic:--dry-run=6", []string{"`git grep -n -F -e --dry-run`"}},
		"a quote":    {odd("a b/$(it's).go"), nil, "rework:a b/$(it's).go=3", []string{` -- 'a b/$(it'\''s).go'` + "`"}},
		"a backtick": {odd("x`touch y`.go"), nil, "rework:x`touch y`.go=3", nil},
	})
}

func TestADetectorSaysWhenItIsOff(t *testing.T) {
	h := gitHistory(daily(feature+".2 docs: NAME\n= README.md", "a", "b", "c", "d", "e"), nil)
	if gaps := Gaps(h, talkWeek(), configs.Signals{}); gaps != nil {
		t.Errorf("with all there is to know: %v", gaps)
	}
	h.Patches = nil
	h.Link()
	if got := fmt.Sprint(Gaps(h, talkWeek(), configs.Signals{})); got != "[{[rework] no diff for 10 of 10 commits}]" {
		t.Errorf("with no diffs: %s", got)
	}
	if got := fmt.Sprint(Gaps(h, talkWeek().Back(3), configs.Signals{})); got != "[{[hot-spot topic same-bug] 7 of the 20 earlier commits that it takes}]" {
		t.Errorf("with little history: %s", got)
	}
}

func BenchmarkFindInCommits(b *testing.B) {
	var log strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&log, "%.1f fix: handle case%d of part%d in the loader\n= src/part%d.go\n", float64(i)*0.84-672, i%90, i%40, i%40)
		for line := range 100 {
			fmt.Fprintf(&log, "-oldValue = compute(%d, %d)\n+oldValue = compute(%d, %d)\n", i-40, line, i, line)
		}
	}
	for b.Loop() {
		b.StopTimer()
		h := gitHistory(log.String(), nil)
		b.StartTimer()
		Find(h, talkWeek(), configs.Signals{})
	}
}
