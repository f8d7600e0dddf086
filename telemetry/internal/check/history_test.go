package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/project"
)

func minute(n int) time.Time { return time.Date(2026, 3, 2, 9, n, 0, 0, time.UTC) }

// talk makes a conversation on main of one step a minute. "edit PATH" is an edit, and "COMMAND => TEXT" failed.
func talk(lines ...string) conversation.Conversation {
	c := conversation.Conversation{ID: "talk"}
	for i, line := range lines {
		step := conversation.Step{ID: fmt.Sprint(i), Time: minute(i), Kind: conversation.Command, Outcome: conversation.OK, Branch: "main"}
		var failed bool
		if step.Text, step.Failure, failed = strings.Cut(line, " => "); failed {
			step.Outcome = conversation.Failed
		}
		if file, ok := strings.CutPrefix(step.Text, "edit "); ok {
			step.Kind, step.Path, step.Text = conversation.Edit, file, ""
		}
		c.Steps = append(c.Steps, step)
	}
	return c
}

func states() project.States {
	const makefile = "check: lint test\nlint:\n\tgo vet ./...\ntest:\n\tgo test ./...\nfmt:\n\tgofmt -w .\n"
	return project.States{{Since: minute(-1), Files: map[string]string{"Makefile": makefile}, Paths: []string{"a.go", "db/1.sql"}}}
}

// commit makes one of changes such as "a.go", "new:a.go", "gone:a.go" or "a.go +line -line".
func commit(n int, changes ...string) Commit {
	c := Commit{Time: minute(n), Subject: "subject", Patch: project.Patch{Commit: fmt.Sprint("c0ffee", n)}}
	for _, text := range changes {
		words := strings.Fields(text)
		change := project.Change{Path: words[0][strings.Index(words[0], ":")+1:], Created: strings.HasPrefix(text, "new:"), Deleted: strings.HasPrefix(text, "gone:")}
		for _, line := range words[1:] {
			if line[0] == '+' {
				change.Added = append(change.Added, line[1:])
			} else {
				change.Removed = append(change.Removed, line[1:])
			}
		}
		c.Changes = append(c.Changes, change)
	}
	return c
}

func sampleHistory() History {
	return History{[]conversation.Conversation{talk("edit a.go", "npx jest", "git commit -m x && git push")}, []Commit{commit(2, "a.go +aa")}, states()}
}

// verdicts has an X for each stop and a dot for each other occasion.
func verdicts(c Check, h History) (marks string) {
	for _, o := range NewEvaluator(h).Occasions(c) {
		marks += map[bool]string{true: "X", false: "."}[o.Stopped]
	}
	return marks
}

// eachTalk takes conversations whose steps are set apart by " / ".
func eachTalk(t *testing.T, c Check, wants map[string]string) {
	t.Helper()
	if err := c.Validate(); err != nil {
		t.Fatal(err)
	}
	for steps, want := range wants {
		if got := verdicts(c, History{Conversations: []conversation.Conversation{talk(strings.Split(steps, " / ")...)}, States: states()}); got != want {
			t.Errorf("%s\n%s gives %q, want %q", c, steps, got, want)
		}
	}
}

func TestRunBefore(t *testing.T) {
	eachTalk(t, Check{Kind: RunBefore, Commands: []string{"make lint"}, Paths: []string{"*.go"}}, map[string]string{
		"edit a.go / git commit": "X",
		"edit a.go / make lint / edit a.md / git commit / git commit":                                      ".",
		"make lint / edit a.go / git add . && git commit":                                                  "X",
		"edit a.go / make check 2>&1 | tail / git commit":                                                  ".",
		"edit a.go / go vet ./... && git commit":                                                           ".",
		"edit a.go / make lint; git commit":                                                                "X",
		"edit a.go / git commit && make lint":                                                              "X",
		"edit a.go / make lint => bad / git commit":                                                        "X",
		"edit a.go / make lint && make test => *** [Makefile:5: test] Error / git commit":                  ".",
		"edit a.go / make fmt && make lint && git status => bad / git commit":                              "X",
		"edit a.go / make fmt && make lint => *** [fmt] Error 1 / git commit":                              "X",
		"edit a.go / make lint / sed -i s/a/b/ a.go / git commit":                                          "X",
		"edit a.go / make lint / edit a.go => no match / git commit":                                       ".",
		"edit a.go / git commit => hook failed / git commit --dry-run":                                     "",
		"edit a.go / git commit && git push => odd":                                                        "",
		"edit a.go / git commit && git push => error: failed to push":                                      "X",
		"edit a.go / cd /tmp/x && git commit / git -C ../other commit":                                     "",
		"edit a.go / git init scratch / cd scratch && git commit":                                          "",
		"git worktree add -b x ../tree main / edit a.go / cd ../tree && make lint / git -C ../tree commit": ".",
		"edit /tmp/a.go / edit a.md / git commit":                                                          "",
	})
	eachTalk(t, Check{Kind: RunBefore, Commands: []string{"make fmt", "make test"}, Before: BeforePush}, map[string]string{
		"edit a.md / git commit / make test > log / rm log / make fmt; git push": ".",
		"edit a.md / make test / git commit / git push / git push":               "X",
	})
}

func TestAMomentIsJudgedByTheTasksOfItsTime(t *testing.T) {
	later := project.State{Since: minute(3), Files: map[string]string{"Makefile": "check: test\nlint:\n\tgo vet ./...\ntest:\n\tgo test\n"}}
	h := History{Conversations: []conversation.Conversation{talk("edit a.go", "make check", "git commit", "edit b.go", "make check", "git add . && git commit -m 'x\ny'")}, States: append(states(), later)}
	found := NewEvaluator(h).Occasions(Check{ID: "lint", Kind: RunBefore, Commands: []string{"make lint", "make test"}})
	if got := fmt.Sprintf("%v|%s|%s|%s|%s", found[0].Stopped, found[1].Step, found[1].Quote, found[1].Why, found[1].Check); got != "false|5|git commit -m 'x|`make lint` had not passed since the edit to `b.go`|lint" {
		t.Error(got)
	}
}

func TestNeverRun(t *testing.T) {
	eachTalk(t, Check{Kind: NeverRun, Commands: []string{"gh pr merge"}}, map[string]string{
		"gh pr view && gh pr merge 1 => blocked / gh pr create / gh run list": "X.",
		"echo gh pr merge / gh pr merge --help / cd /tmp/x && gh pr merge":    ".",
	})
	eachTalk(t, Check{Kind: NeverRun, Commands: []string{"pytest"}, Instead: "uv run pytest"}, map[string]string{"python -m pytest / uv run pytest -q / ls": "X."})
	eachTalk(t, Check{Kind: NeverRun, Commands: []string{"git push -f"}, Instead: "git push"}, map[string]string{"git push --force / git push / git pull": "X."})
	eachTalk(t, Check{Kind: NeverRun, Commands: []string{"git commit", "git push"}, Branch: "{main,release/*}"}, map[string]string{
		"git commit / git commit => nothing to commit / git switch -c x && git commit":       "X.",
		"git push / git push -u origin x / git checkout x && git push origin HEAD:release/1": "X.X",
	})
}

func TestChecksOnCommits(t *testing.T) {
	onBranch := func(c Commit) Commit { c.Branch = "x"; return c }
	for _, row := range []struct {
		Check
		want    string
		commits []Commit
	}{
		{Check{Kind: NeverEdit, Paths: []string{"db/"}, Only: OnlyExisting}, "X.X", []Commit{commit(1, "db/1.sql"), commit(2, "new:db/2.sql"), commit(3, "gone:db/1.sql")}},
		{Check{Kind: NeverWrite, Paths: []string{"*.go"}, Except: []string{"*_test.go"}, Pattern: `panic\(`, Unless: "//ok"}, "X..X", []Commit{
			commit(1, "a.go +panic(1)"), commit(2, "a.go +panic(1)//ok", "a_test.go +panic(1)"), commit(3, "a.md +panic(1)"),
			commit(4, "a.go -panic(1)", "b.go +panic(1)"), commit(5, "a.go -panic(1) +panic(1) +panic(1)"),
		}},
		{Check{Kind: ChangeTogether, Paths: []string{"*.go"}, With: []string{"*_test.go"}, SameFolder: true}, ".X", []Commit{
			commit(1, "a/a.go", "a/b_test.go"), commit(2, "a/a.go", "b/b_test.go"), commit(3, "a/a_test.go"), commit(4, "gone:a/a.go"),
		}},
		{Check{Kind: MaxFiles, Max: 2, Except: []string{"*.lock"}}, ".X", []Commit{commit(1, "a", "b", "c.lock"), commit(2, "a", "b", "c")}},
		{Check{Kind: MaxFiles, Max: 2, Per: PerBranch}, "...X", []Commit{onBranch(commit(4, "c")), onBranch(commit(1, "a", "b")), onBranch(commit(2, "a")), commit(3, "d")}},
	} {
		if got := verdicts(row.Check, History{Commits: row.commits}); got != row.want {
			t.Errorf("%s gives %q, want %q", row.Check, got, row.want)
		}
	}
}

func TestAnEditAndItsCommitCountOnce(t *testing.T) {
	h := History{Conversations: []conversation.Conversation{talk("edit gen/a", "edit gen/ignored", "edit b", "protoc > gen/a")}, Commits: []Commit{commit(9, "gen/a")}}
	if got := verdicts(Check{Kind: NeverEdit, Paths: []string{"gen"}}, h) + " " + verdicts(Check{Kind: NeverEdit, Paths: []string{"gen"}, ByHand: true}, h); got != "XX XX." {
		t.Error(got)
	}
}

func TestAStopCatchesTheRepairOfTheCommitThatItLetBy(t *testing.T) {
	h := History{Conversations: []conversation.Conversation{talk("edit a.go", "git commit")}, Commits: []Commit{commit(0, "a.go"), commit(1, "b.go"), commit(2, "a.go")}}
	h.Conversations[0].Steps[1].Outcome = "" // the commit saved the transcript
	r := NewEvaluator(h).Replay([]Check{{Kind: RunBefore, Commands: []string{"make fmt"}}}, minute(0), minute(60), []Case{
		{Time: minute(9), Repairs: []string{"c0ffee2"}}, {Time: minute(9), Repairs: []string{"c0ffee0", "c0ffee1"}},
	})
	if r.Stops != 1 || r.CasesCaught != 1 {
		t.Errorf("%+v", r)
	}
}

// BenchmarkReplay takes five weeks of a busy team: 300 conversations, 12,000 commands of which 1,500 commit, and 1,000 commits of 500 lines.
func BenchmarkReplay(b *testing.B) {
	h := History{States: states()}
	for n := range 300 {
		var lines []string
		for i := range 5 {
			lines = append(lines, "git diff --stat", fmt.Sprintf("sed -n 1,%dp pkg/a.go", n), "go build ./... && go vet ./...")
			lines = append(lines, fmt.Sprintf("edit pkg%d/a.go", i), fmt.Sprintf("cd pkg%d && go test -run Test%d ./... 2>&1 | tail -30", i, n),
				"grep -rn 'func New' --include=*.go . | head", "make fmt && make check => *** [test] Error 1", "git status", "git add . && git commit -m \"$(cat <<'EOF'\nEOF\n)\"")
		}
		h.Conversations = append(h.Conversations, talk(lines...))
	}
	for n := range 1000 {
		h.Commits = append(h.Commits, commit(n, "pkg/a.go"+strings.Repeat(" +total:=price*count", 500), "pkg/a_test.go"))
	}
	checks := append(slices.Collect(maps.Values(everyKind())), Check{Kind: RunBefore, Commands: []string{"make fmt", "make lint", "make test"}, Paths: []string{"**/*.go"}})
	for b.Loop() {
		NewEvaluator(h).Replay(checks, minute(0), minute(1000), nil)
	}
}

func TestReplaySumsFiveWindows(t *testing.T) {
	h := History{
		Conversations: []conversation.Conversation{talk("edit a.go", "git commit", "edit a.go", "make check && git commit")},
		Commits:       []Commit{commit(-300, "a", "b"), commit(-200, "a", "b"), commit(-100, "a", "b"), commit(5, "a", "b"), commit(60, "a", "b")},
		States:        states(),
	}
	checks := []Check{{Kind: RunBefore, Commands: []string{"make lint"}}, {Kind: RunBefore, Commands: []string{"make test"}}, {Kind: MaxFiles, Max: 1}}
	r := NewEvaluator(h).Replay(checks, minute(0), minute(60), []Case{
		{Time: minute(2), Conversation: "talk"}, {Time: minute(0), Conversation: "talk"}, {Time: minute(2), Conversation: "other"},
		{Time: minute(9), Commit: "f1", Repairs: []string{"c0ffee-100"}}, {Time: minute(-200), Commit: "c0ffee-200"},
	})
	if got := fmt.Sprint(r.Occasions, r.Stops, r.CasesCaught, r.Untroubled, len(r.Windows), r.Windows[4].Occasions, r.Windows[4].Stops); got != "5 4 2 1 5 3 2" {
		t.Error(got)
	}
}
