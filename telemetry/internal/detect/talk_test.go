package detect

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"dissonance/configs"
	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/history"
	"dissonance/telemetry/internal/project"
)

// A talk is one conversation, a step a line: "> typed", "< reply", "e edited", "r read" or "$ command".
// After " ! " comes how it failed, "@dir " ahead of a command is its folder, and "on NAME" sets the branch.
type talk []string

func (lines talk) conversation(n int, start time.Time) conversation.Conversation {
	c, branch := conversation.Conversation{ID: fmt.Sprint("talk-", n), Source: "claude-code"}, ""
	for i, line := range lines {
		mark, text, _ := strings.Cut(line, " ")
		step := conversation.Step{ID: fmt.Sprint(n, "-", i), Time: start.Add(time.Duration(i) * time.Minute), Outcome: conversation.OK, Branch: branch}
		if text, step.Failure, _ = strings.Cut(text, " ! "); step.Failure == "rejected" {
			step.Outcome, step.Failure = conversation.Rejected, ""
		} else if step.Failure != "" {
			step.Outcome = conversation.Failed
		}
		switch mark {
		case "on":
			branch = text
			continue
		case ">":
			step.Kind, step.Text, step.Outcome, step.Branch = conversation.Typed, text, "", ""
		case "<":
			step.Kind, step.Text, step.Outcome, step.Branch = conversation.Reply, text, "", ""
		case "e":
			step.Kind, step.Path = conversation.Edit, text
		case "r":
			step.Kind, step.Path = conversation.Read, text
		case "$":
			step.Kind, step.Text = conversation.Command, text
		default:
			step.Kind, step.Text, step.Dir = conversation.Command, text, mark[1:]
		}
		c.Steps = append(c.Steps, step)
	}
	return c
}

func (lines talk) times(n int) []talk { return slices.Repeat([]talk{lines}, n) }

func talkWeek() history.Window {
	until := time.Date(2026, 3, 9, 0, 0, 0, 0, time.UTC)
	return history.Window{Since: until.AddDate(0, 0, -7), Until: until}
}

// talkHistory is a week of a small shop that uses pnpm.
func talkHistory(talks []talk) *history.History {
	h := history.New(nil)
	for n, lines := range talks {
		h.Conversations = append(h.Conversations, lines.conversation(n, talkWeek().Since.Add(time.Duration(n+1)*time.Hour)))
	}
	h.States = project.States{{
		Files: map[string]string{
			"package.json": `{"scripts": {"lint": "eslint .", "test": "vitest run src", "test:contracts": "vitest run contracts", "dupes": "jscpd src"}}`,
			"AGENTS.md":    "The settings are in `config/old.toml`.\n",
		},
		Paths: []string{"AGENTS.md", "CHANGELOG.md", "README.md", "docs/tax.md", "package.json", "pnpm-lock.yaml", "src/cart.test.ts", "src/cart.ts", "src/tax.ts"},
	}}
	h.Link()
	return h
}

// A talkCase is some conversations, and a part of what a detector's first finding must come to: "" for no finding.
type talkCase struct {
	talks []talk
	want  string
}

func findsInTalks(t *testing.T, kind string, cases map[string]talkCase) {
	t.Helper()
	for name, c := range cases {
		h, got := talkHistory(c.talks), ""
		findings := Find(h, talkWeek(), configs.Signals{})
		if i := slices.IndexFunc(findings, func(f Finding) bool { return f.Kind == kind }); i >= 0 {
			got = describeForTest(findings[i])
			quotesExactly(t, h, findings[i])
		}
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func describeForTest(f Finding) string {
	if len(f.Cures) == 0 {
		return f.Summary + " No cure."
	}
	text := f.Summary + " " + f.Cures[0].Text
	for _, c := range f.Cures[0].Checks {
		text += " Check: " + c.String()
	}
	return text + " End."
}

func quotesExactly(t *testing.T, h *history.History, f Finding) {
	t.Helper()
	for _, c := range f.Cases {
		if !slices.ContainsFunc(h.Conversations, func(in conversation.Conversation) bool {
			return in.ID == c.Conversation && slices.ContainsFunc(in.Steps, func(step conversation.Step) bool {
				return step.ID == c.Step && c.Quote != "" && strings.Contains(step.Text+step.Path, c.Quote)
			})
		}) {
			t.Errorf("%q is not in its step", c.Quote)
		}
	}
}

func TestReportedFailures(t *testing.T) {
	told := func(report string) talk { return talk{"e src/cart.ts", "$ git commit -m x", "> " + report} }
	script := "Read this old conversation and sum it up. The tests are failing. " + strings.Repeat("Keep it short. ", 10)
	findsInTalks(t, "reported-failure", map[string]talkCase{
		"the project's own command": {told("lint is red").times(3), "failing lint in 3 conversations: 3 reports. After your last edit to `**/*.ts`, run `pnpm run lint` before you commit."},
		"what mended CI":            {append(told("CI is red"), "$ pnpm lint").times(3), "Check: `pnpm run lint` must have passed"},
		"another suite":             {append(told("CI is red"), "$ git push", "$ npx vitest run contracts/tax.test.ts").times(3), "run `pnpm run test:contracts` before you push."},
		"no command":                {told("the e2e tests fail").times(3), "failing end-to-end tests in 3 conversations: 3 reports. No cure."},
		"the command was run":       {talk{"e src/cart.ts", "$ pnpm lint && git commit -m x", "> lint is red"}.times(3), "No cure."},
		"a message sent again":      {append(told("lint is red"), "> lint is red").times(3), ": 3 reports"},
		"one conversation":          {[]talk{{"> lint is red", "> lint fails", "> fix the lint"}}, ""},
		"a script's prompt":         {talk{"> " + script}.times(4), ""},
	})
}

func TestFalseClaims(t *testing.T) {
	claimed := func(then ...string) []talk {
		return append(talk{"e src/cart.ts", "$ npx vitest run src/cart.test.ts", "< Done. All tests pass."}, then...).times(3)
	}
	findsInTalks(t, "false-claim", map[string]talkCase{
		"a failing run":       {claimed("> run them all", "$ pnpm test ! 1 failed"), "they had not run `pnpm run test`. Say that checks pass, or commit, only once `pnpm run test` has passed"},
		"a report":            {claimed("> CI is red"), "in 3 conversations: 3 claims."},
		"the whole was run":   {talk{"e src/cart.ts", "$ pnpm test", "< All tests pass.", "> CI is red"}.times(3), "No cure."},
		"a later edit":        {claimed("> now the tax", "e src/tax.ts", "$ pnpm test ! 1 failed"), ""},
		"the person's change": {claimed("> I changed the rounding and the tests fail"), ""},
		"a merge":             {claimed("> merge", "$ git merge main", "$ pnpm test ! 1 failed"), ""},
		"another check":       {claimed("> lint is red"), ""},
		"it could not run":    {claimed("> again", "$ pnpm test ! pnpm: command not found"), ""},
	})
}

func TestRepeatedRequests(t *testing.T) {
	asked := func(wish string, then ...string) talk {
		return append(talk{"on main", "e src/cart.ts", "> " + wish}, then...)
	}
	findsInTalks(t, "repeated-request", map[string]talkCase{
		"tests": {asked("please add a test").times(3), "Run them with `pnpm run test`. If no test can show the change, say why. " +
			"Check: A change to `src/**/*.ts` (but not `*.test.ts`) comes with a change to `*.test.ts` in its folder."},
		"tests as the task":    {talk{"> add a test for the cart", "e src/cart.test.ts"}.times(3), ""},
		"twice":                {asked("please add a test").times(2), ""},
		"a branch":             {asked("use a feature branch", "$ git commit -m x").times(3), "Check: Never run `git commit` on `main`"},
		"a branch in time":     {asked("use a feature branch", "$ git status", "on tax", "$ git commit -m x").times(3), "only when a person asks for just that. End."},
		"main is the habit":    {append(asked("use a feature branch").times(3), asked("commit", "$ git commit -m x").times(7)...), "No cure."},
		"the next branch":      {talk{"on tax", "e src/tax.ts", "> make a new branch"}.times(3), ""},
		"as often on main":     {asked("use a feature branch", "$ git status", "> just push it to main").times(3), "No cure."},
		"the README":           {asked("you forgot the README", "e README.md").times(3), "read what `README.md` says of it"},
		"docs as a task":       {asked("update the docs", "e docs/tax.md").times(3), "No cure."},
		"the changelog":        {asked("add it to the changelog too", "e CHANGELOG.md").times(3), "add its entry to `CHANGELOG.md`"},
		"translations":         {asked("you missed the translations", "e src/locales/de.json").times(3), "every language in `src/locales/`"},
		"reuse":                {asked("we already have a helper for this").times(3), "run `pnpm run dupes`"},
		"the checks":           {asked("did you run the linter?", "$ pnpm lint").times(3), "run `pnpm run lint` before you commit"},
		"the latest":           {asked("pull the latest main first", "$ git pull").times(3), "NAME origin/main`"},
		"a language":           {asked("日本語で答えて").times(3), "in Japanese"},
		"a rule from the file": {asked("make small commits").times(3), "one commit for each step"},
		"steering":             {asked("commit and push").times(9), ""},
	})
}

func TestPreferredCommands(t *testing.T) {
	long := "git clean -fdx --quiet -- 'web/.cache/old  bundles'"
	rejected := func(said string, then ...string) []talk {
		return append(talk{"$ rm -rf web/.cache ! rejected", "> " + said}, then...).times(3)
	}
	findsInTalks(t, "preferred-command", map[string]talkCase{
		"a rival":              {talk{"$ npm install", "> use pnpm", "$ pnpm install"}.times(3), "use `pnpm`, not `npm`. Check: Never run `npm`; use `pnpm`."},
		"unchanged":            {rejected("Always use this instead: `"+long+"` and retry", "$ "+long), "use `" + long + "`, not `rm -rf web/.cache`."},
		"a wrapper":            {talk{"$ pytest", "> use `uv run pytest`, not `pytest`", "$ uv run pytest"}.times(3), "not `pytest`. End."},
		"two lines":            {rejected("No, always use this instead:\n```\nrm -rf dist\nnpx babel src\n```"), ""},
		"no agent ran it":      {rejected("always use `the other one`"), "No cure."},
		"a secret was cut out": {rejected("always use `deploy --key [redacted]`", "$ deploy --key [redacted]"), "No cure."},
		"continue":             {rejected("continue"), ""},
	})
}

func TestRepeatedPhrases(t *testing.T) {
	said := func(messages ...string) (talks []talk) {
		for _, text := range messages {
			talks = append(talks, talk{"> " + text})
		}
		return talks
	}
	findsInTalks(t, "repeated-phrase", map[string]talkCase{
		"a wish nobody foresaw": {said("Always keep amounts in cents.", "no, use cents for amounts", "the amount in cents, please"), "in 3 conversations: 3 messages. If they show"},
		"and no rule":           {said("金额单位一定要用分", "记得金额单位是分", "金额单位错了"), "No cure."},
		"the week's work":       {said("the tax table is slow", "why is the tax table empty?", "add a column to the tax table"), ""},
		"steering":              {said("always commit and push", "always commit and push", "always commit and push"), ""},
		"a known wish":          {said("always make small atomic commits", "always make small atomic commits", "always make small atomic commits"), ""},
	})
}

func TestWrongFirstTries(t *testing.T) {
	for name, c := range map[string]struct {
		talk talk
		want string
	}{
		"an option":          {talk{"$ gh run view 7 --logs ! unknown flag: --logs", "$ gh run view 7 --log | tail"}, "Use `gh run view --log`. Check: Never run `gh run view --logs`"},
		"a task":             {talk{`$ pnpm run lint:all ! Missing script: "lint:all"`, "$ pnpm lint"}, "`pnpm run lint:all` fails here. Use `pnpm run lint`."},
		"a program":          {talk{"$ python tools/seed.py ! zsh: command not found: python", "$ python3 tools/seed.py"}, "`python` fails here. Use `python3`. End."},
		"the PATH":           {talk{"$ go build ! bash: line 1: go: command not found", "$ export PATH=$PATH:~/go/bin && go build"}, "Use `PATH=\"$PATH:$HOME/go/bin\" go`."},
		"a file at the root": {talk{"@src cat README.md ! cat: README.md: No such file or directory"}, "The shell stays in `src`"},
		"a cd too many":      {talk{"@web cd web && ls ! zsh:cd:1: no such file or directory: web"}, "The shell stays in `web`"},
		"a wrapper":          {talk{"$ pytest tests/a.py ! No module named 'shop'", "$ uv run pytest tests/a.py"}, "Use `uv run pytest`. End."},
		"a folder":           {talk{"$ cargo test ! could not find `Cargo.toml`", "$ cd engine && cargo test"}, "Use `cd engine && cargo test`."},
		"a variable":         {talk{"$ go vet ./... ! operation not permitted", "$ GOCACHE=/tmp/go go vet ./..."}, "Use `GOCACHE=/tmp/go go vet`."},
		"a missing variable": {talk{"$ pnpm test ! error: SHOP_MODE is required", "$ SHOP_MODE=dev pnpm test"}, "Use `SHOP_MODE=dev pnpm run test`."},
		"a missing secret":   {talk{"$ pnpm test ! error: SHOP_KEY is required", "$ SHOP_KEY=abc pnpm test"}, ""},
		"an address":         {talk{"$ gh api repos/a/b/issues/4/reviews ! gh: Not Found (HTTP 404)", "$ gh api repos/a/b/pulls/4/reviews"}, "Use `gh api repos/OWNER/REPO/pulls/N/reviews`."},
		"a path":             {talk{"r lib/tax.ts ! File does not exist.", "r README.md", "r src/tax.ts"}, "There is no `lib/tax.ts`. Look in `src/tax.ts`."},
		"an operand":         {talk{"$ cat lib/tax.ts ! cat: lib/tax.ts: No such file or directory", "$ cat src/tax.ts"}, "Look in `src/tax.ts`."},
		"a subfolder":        {talk{"@web git add web/a.ts ! fatal: pathspec 'web/a.ts' did not match any files"}, "`(cd web && COMMAND)`"},
		"brackets":           {talk{"$ git add app/[id].ts ! zsh: no matches found: app/[id].ts"}, "as in `'app/[id].ts'`"},
		"nothing worked":     {talk{"r lib/tax.ts ! File does not exist.", "r README.md"}, ""},
		"a file to be made":  {talk{"r lib/tax.ts ! File does not exist.", "r src/tax.ts", "e lib/tax.ts"}, ""},
		"the instructions'":  {talk{"r config/old.toml ! File does not exist.", "r old.toml"}, ""},
		"a wrapper's dashes": {talk{"$ mise run lint:all ! no task lint:all found", "$ mise exec -- eslint ."}, ""},
		"a real failure":     {talk{"$ pytest ! 1 failed", "$ uv run pytest"}, ""},
		"an edit helped":     {talk{"$ pytest ! No module named 'shop'", "e src/tax.ts", "$ uv run pytest"}, ""},
		"sudo":               {talk{"$ make install ! operation not permitted", "$ sudo make install"}, ""},
		"a safeguard is off": {talk{"$ git push --quick ! unknown option --quick", "$ git push --no-verify"}, ""},
	} {
		findsInTalks(t, "wrong-first-try", map[string]talkCase{name: {c.talk.times(3), c.want}, name + ", twice": {c.talk.times(2), ""}})
	}
}

// The follow-up reads "none after" from the cases, so one case must count, and under the same subject.
func TestOneCaseOfATalkCounts(t *testing.T) {
	one := talk{"e src/cart.ts", "< All tests pass.", "> the tests fail", "> add a test", "> use pnpm", "r lib/tax.ts ! File does not exist."}
	for kind, subject := range map[string]string{
		"reported-failure": "", "false-claim": "", "repeated-request": "tests", "preferred-command": "pnpm", "wrong-first-try": "lib/tax.ts",
	} {
		d, _ := Named(kind)
		h := talkHistory(one.times(1))
		if now, before := d.File(h, talkWeek(), configs.Signals{}), d.File(h, talkWeek().Back(1), configs.Signals{}); len(now[subject]) != 1 || len(before) != 0 {
			t.Errorf("%s has %v, and before %v", kind, now, before)
		}
	}
}

// withCalls adds the events of a history's failed and rejected commands, as made with a tool.
func withCalls(h *history.History, tool string) *history.History {
	for _, c := range h.Conversations {
		for _, step := range c.Steps {
			e := history.Event{ID: step.ID, Time: step.Time, Kind: history.Operation, Outcome: history.Outcome(step.Outcome), Conversation: c.ID, Subject: tool, Detail: step.Failure}
			h.Add(e)
			h.Count(talkWeek(), history.Bucket{Kind: history.Operation, Day: step.Time.Truncate(history.Day)}, 1)
		}
	}
	return h
}

func TestErrorsHaveACureOnlyWhereItIsParticular(t *testing.T) {
	for step, want := range map[string]string{
		"$ pnpm test ! This command requires approval":     "refused permission for `pnpm run test`",
		"$ jq . a.json ! sh: jq: command not found":        "`jq` is not on the PATH",
		"$ rm -rf dist ! This command requires approval":   "No cure.",
		"e src/cart.ts ! String to replace not found":      "No cure.",
		"$ pnpm test ! EACCES: permission denied, open /x": "No cure.",
	} {
		findings := Find(withCalls(talkHistory(talk{step}.times(3)), "Bash"), talkWeek(), configs.Signals{})
		if len(findings) == 0 || findings[0].Kind != "recurring-error" || !strings.Contains(describeForTest(findings[0]), want) {
			t.Errorf("%s gives %+v", step, findings)
		}
	}
}

func TestMereNumberDoesNotLead(t *testing.T) {
	talks := slices.Concat(talk{"$ ls ! rejected", "e a.ts ! File has not been read yet"}.times(60), talk{"e src/cart.ts", "> add a test"}.times(3))
	for tool, want := range map[string]string{"Bash": "repeated-request correction recurring-error", "ExitPlanMode": "repeated-request recurring-error"} {
		var kinds []string
		for _, f := range Find(withCalls(talkHistory(talks), tool), talkWeek(), configs.Signals{}) {
			if d, _ := Named(f.Kind); !d.Standing {
				kinds = append(kinds, f.Kind)
			}
		}
		slices.Sort(kinds[1:])
		if strings.Join(kinds, " ") != want {
			t.Errorf("with %s: %v", tool, kinds)
		}
	}
}

// BenchmarkFindInTalks has 150 conversations, with about 2,000 messages and 7,000 other steps.
func BenchmarkFindInTalks(b *testing.B) {
	var talks []talk
	for n := range 150 {
		var lines talk
		for i := range 12 {
			lines = append(lines, fmt.Sprintf("> can you look at why order %d shows the wrong total? I think that the test for the tax table misses case %d", n, i),
				"r src/tax.ts", "e src/cart.ts", "$ pnpm test 2>&1 | tail -5", "< The rounding is mended, and the tests pass.")
		}
		talks = append(talks, append(lines, "> lint is red, and add a test"))
	}
	for b.Loop() {
		Find(talkHistory(talks), talkWeek(), configs.Signals{})
	}
}
