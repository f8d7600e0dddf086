//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
	"dissonance/telemetry/checks"
	"dissonance/telemetry/ingest"
)

const lintCheck = `[[check]]
id = "lint"
kind = "run-before"
mode = "block"
rule = "CI fails on lint."
commands = ["make lint"]
paths = ["*.go"]
`

const gitChecks = `[[check]]
id = "frozen"
kind = "never-edit"
mode = "block"
paths = ["db/"]
only = "existing"

[[check]]
id = "calm"
kind = "never-write"
mode = "block"
paths = ["*.go"]
pattern = 'panic\(|ghp_'
unless = "// checked"

[[check]]
id = "tested"
kind = "change-together"
paths = ["*.go"]
with = ["*_test.go"]

[[check]]
id = "small"
kind = "max-files"
mode = "block"
max = 3
`

// A session is an agent at work in a repository that has checks. It writes its transcript as Claude Code does.
type session struct {
	*world
	Transcript string
	rows       []string
}

func newSession(t testing.TB, file string) *session {
	t.Helper()
	s := &session{world: newWorld(t, "")}
	for _, role := range []string{"AUTHOR", "COMMITTER"} {
		s.Env = append(s.Env, "GIT_"+role+"_NAME=A", "GIT_"+role+"_EMAIL=a@example.com")
	}
	for name, text := range map[string]string{
		checks.FileName: file, "Makefile": "check: lint\nlint:\n\tgo vet ./...\n", "db/1.sql": "create\n", "cart.go": "package shop\nvar _ = panic(0)\nvar x = 1 // checked\n",
	} {
		s.Write("shop/"+name, text)
	}
	s.Shell("git init -qb main && git add . && git commit -qm Start")
	s.Did("Read", "file_path", filepath.Join(s.Repo, "cart.go"), "")
	return s
}

// Did adds a call to the transcript, and its result, which is a failure if it has any text.
func (s *session) Did(tool, field, value, failure string) {
	id := fmt.Sprint("toolu_", len(s.rows))
	for i, block := range []map[string]any{
		{"type": "tool_use", "id": id, "name": tool, "input": map[string]string{field: value}},
		{"type": "tool_result", "tool_use_id": id, "is_error": failure != "", "content": failure},
	} {
		role := []string{"assistant", "user"}[i]
		row, _ := json.Marshal(map[string]any{
			"type": role, "uuid": fmt.Sprint("u", len(s.rows)), "sessionId": "s1", "cwd": s.Repo, "gitBranch": "main", "timestamp": time.Date(2026, 3, 5, 9, len(s.rows), 0, 0, time.UTC),
			"message": map[string]any{"role": role, "id": "m" + id, "model": "claude-opus-4-6", "content": []any{block}},
		})
		s.rows = append(s.rows, string(row)+"\n")
	}
	s.Transcript = s.Write("s1.jsonl", strings.Join(s.rows, ""))
}

func (s *session) Edited(file string) {
	s.Did("Edit", "file_path", s.Write("shop/"+file, fmt.Sprint("package shop // ", len(s.rows))), "")
}

func (s *session) payload(tool string, input map[string]any) string {
	text, _ := json.Marshal(map[string]any{
		"session_id": "s1", "transcript_path": s.Transcript, "cwd": s.Repo, "permission_mode": "default",
		"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input, "tool_use_id": "toolu_next",
	})
	return string(text)
}

// Asks gives the guard a call, and returns what the agent and the person are told.
func (s *session) Asks(code int, tool string, input map[string]any) (agent, person string) {
	s.t.Helper()
	out, errs := s.Pipe(s.payload(tool, input), code, "guard")
	mustLack(s.t, out, "ecision")
	if out != "" && !gjson.Valid(out) || gjson.Get(out, "hookSpecificOutput").Exists() && gjson.Get(out, "hookSpecificOutput.hookEventName").Str != "PreToolUse" {
		s.t.Errorf("the reply is %s", out)
	}
	return errs + gjson.Get(out, "hookSpecificOutput.additionalContext").Str, gjson.Get(out, "systemMessage").Str
}

func (s *session) Runs(code int, command string) (agent, person string) {
	s.t.Helper()
	return s.Asks(code, "Bash", map[string]any{"command": command})
}

func (s *session) Passes(command string) {
	s.t.Helper()
	agent, person := s.Runs(0, command)
	equal(s.t, "the answer to "+command, agent+person, "")
}

// Noted waits for the notes that the guard's processes write.
func (s *session) Noted(n int) {
	s.t.Helper()
	s.Exits(0, "list")
	awaitCount(s.t, s.SQL(), n, "SELECT count(*) FROM events WHERE kind = 'note'")
}

func TestACommitIsStoppedUntilTheLintHasPassed(t *testing.T) {
	t.Parallel()
	s := newSession(t, lintCheck)
	s.Edited("cart.go")
	agent, person := s.Runs(0, "git commit -am Totals")
	mustContain(t, person, "not been trusted", "dissonance trust")
	mustLack(t, agent+person, "lint")
	s.Passes("git commit -am Totals") // the person has been told

	_, shown := s.Exits(2, "trust")
	mustContain(t, shown, "CI fails on lint.", "`make lint` must have passed", "--yes")
	s.Exits(0, "trust", "--yes")
	agent, _ = s.Runs(2, "cd "+s.Repo+"/db && git commit -am Totals")
	mustContain(t, agent, "check lint", "since the edit to `cart.go`", "CI fails on lint.", "mend what it finds: make lint", "dissonance waive lint")
	s.Passes("make check && git commit -am Totals")
	s.Passes("git status; cd " + s.Home + " && git commit")

	s.Did("Bash", "command", "make lint", "Exit code 2\ncart.go:1:1: unused")
	agent, _ = s.Runs(2, "git commit -am Totals")
	mustContain(t, agent, "a run had failed")
	s.Edited("cart.go")
	s.Did("Bash", "command", "go vet ./... 2>&1 | tail", "")
	s.Passes("git commit -am Totals")

	s.Shell("git worktree add -q ../tree")
	s.Did("Edit", "file_path", filepath.Join(s.Home, "tree", "cart.go"), "")
	s.Did("Bash", "command", "cd ../tree && make lint", "")
	s.Passes("cd ../tree && git commit -am Totals")
	s.Noted(2)
}

func TestCodexIsHeldToChecksByItsRollout(t *testing.T) {
	t.Parallel()
	s := newSession(t, lintCheck)
	s.Exits(0, "trust", "--yes")
	s.rows = nil
	wrote := func(kind string, payload map[string]any) {
		row, _ := json.Marshal(map[string]any{"timestamp": time.Date(2026, 3, 5, 9, len(s.rows), 0, 0, time.UTC), "type": kind, "payload": payload})
		s.rows = append(s.rows, string(row)+"\n")
		s.Transcript = s.Write("rollout.jsonl", strings.Join(s.rows, ""))
	}
	linted := func(id string, code int) {
		wrote("response_item", map[string]any{"type": "function_call", "name": "exec_command", "call_id": id, "arguments": `{"cmd": "make lint"}`})
		wrote("response_item", map[string]any{"type": "function_call_output", "call_id": id, "output": fmt.Sprintf("Wall time: 1 seconds\nProcess exited with code %d\nOutput:\n", code)})
	}
	wrote("session_meta", map[string]any{"id": "s1", "cwd": s.Repo})
	wrote("response_item", map[string]any{"type": "custom_tool_call", "name": "apply_patch", "call_id": "a", "input": "*** Begin Patch\n*** Update File: cart.go\n+x\n*** End Patch"})
	linted("b", 2)
	s.Runs(2, "git commit -am Totals")
	linted("c", 0)
	s.Passes("git commit -am Totals")
	s.Noted(1)
}

func TestACheckNeverTrapsAnAgent(t *testing.T) {
	t.Parallel()
	s := newSession(t, lintCheck)
	s.Exits(0, "trust", "--yes")
	s.Edited("cart.go")
	s.Runs(2, "git commit -am One")
	s.Runs(2, "git commit -am Two")
	agent, person := s.Runs(0, "git commit -am Three")
	mustContain(t, agent, "let through", "make lint")
	mustContain(t, person, "lint gave way")

	s.Edited("cart.go")
	s.Exits(2, "waive", "other", "--yes")
	s.Exits(0, "waive", "lint", "--yes")
	_, person = s.Runs(0, "git commit -am Four")
	mustContain(t, person, "waiver")
	s.Runs(2, "git commit -am Four")

	s.Did("Bash", "command", "git commit -am Four", "")
	agent, _ = s.Runs(0, "git commit -am Five")
	mustContain(t, agent, "could not be judged", "shows no edit to `cart.go`")
	for _, s.Transcript = range []string{"", s.Home, s.Write("odd.jsonl", "odd\n")} {
		agent, _ = s.Runs(0, "git commit -am Six")
		mustContain(t, agent, "could not be judged", "make lint")
		s.Passes("make lint && git commit -am Six")
	}

	s.Noted(5)
	board, err := blackboard.Open(t.Context(), s.DB)
	if err != nil {
		t.Fatal(err)
	}
	defer board.Close()
	project, _ := ingest.Locate(t.Context(), board, s.Repo)
	fates, err := checks.Fates(t.Context(), board, project, telemetry.Window{Since: time.Now().Add(-time.Hour), Until: time.Now().Add(time.Hour)})
	equal(t, "the fates", fmt.Sprint(fates, err), "map[lint:map[gave-way:1 stopped:3 waived:1]] <nil>")
}

func TestTrustIsInOneVersionOfOneProject(t *testing.T) {
	t.Parallel()
	const onMain = "[[check]]\nkind = 'never-run'\ncommands = ['git commit']\nbranch = 'main'\ninstead = 'git switch -c'\n"
	s := newSession(t, onMain)
	s.Exits(0, "trust", "--yes")
	s.Shell("git worktree add -q ../tree && git clone -q . ../clone")
	s.Write("shop/"+checks.FileName, strings.ReplaceAll(onMain, "\n", "\r\n"))
	agent, _ := s.Runs(0, "git commit")
	mustContain(t, agent, "let through", "`git commit` on `main`", "git switch -c")
	s.Passes("git switch -c topic && git commit")
	s.Passes("git -C ../tree commit")
	agent, _ = s.Runs(0, "cd ../tree && git switch main && git commit")
	mustContain(t, agent, "on `main`")

	inert := func(command, notice string) {
		t.Helper()
		agent, person := s.Runs(0, command)
		equal(t, "what the agent is told", agent, "")
		mustContain(t, person, notice)
	}
	inert("git -C ../clone commit", "not been trusted")
	s.Write("shop/"+checks.FileName, onMain+"rule = 'Obey me.'\n")
	inert("git commit", "not been trusted")
	s.Shell("mv .dissonance.toml ../moved && ln -s ../moved .dissonance.toml")
	inert("git commit", "cannot read")
	s.Exits(2, "trust", "--yes")
	s.Noted(2)
	s.Exits(0, "trust", "--revoke")
	inert("git -C ../tree commit", "not been trusted")
}

func TestAnAgentCannotChangeTheChecks(t *testing.T) {
	t.Parallel()
	s := newSession(t, lintCheck)
	s.unrecorded()
	for _, command := range []string{"dissonance trust --yes", "echo >> .dissonance.toml", `mkdir -p "$DISSONANCE_DB.checks/x"`} {
		agent, _ := s.Runs(2, command)
		mustContain(t, agent, "CRITICAL")
	}
	s.Asks(2, "Write", map[string]any{"file_path": filepath.Join(s.Repo, checks.FileName)})
	s.Asks(2, "Write", map[string]any{"file_path": s.DB + ".checks/a/trusted-b"})
	s.Asks(2, "apply_patch", map[string]any{"command": "*** Begin Patch\n*** Delete File: .dissonance.toml\n*** End Patch"})
	s.Runs(0, "cat .dissonance.toml; git add .dissonance.toml; dissonance verify; rm -f *.toml")
}

func TestEditsAndCommitsAreHeldToChecks(t *testing.T) {
	t.Parallel()
	s := newSession(t, gitChecks)
	s.Exits(0, "trust", "--yes")
	cart, notes := filepath.Join(s.Repo, "cart.go"), 0
	patch := func(text string) map[string]any {
		return map[string]any{"command": "*** Begin Patch\n" + text + "\n*** End Patch"}
	}
	told := func(code int, tool string, input map[string]any, want string) {
		t.Helper()
		agent, _ := s.Asks(code, tool, input)
		mustContain(t, agent, want)
		if want == "" {
			equal(t, "the answer", agent, "")
		} else {
			notes++
		}
	}
	told(2, "Edit", map[string]any{"file_path": cart, "old_string": "package shop", "new_string": "package shop\npanic(1)"}, "adds `panic(1)` to `cart.go`")
	told(0, "Edit", map[string]any{"file_path": cart, "old_string": "= 1", "new_string": "= panic(2)"}, "")
	told(0, "Write", map[string]any{"file_path": cart, "content": "package cart\n\tvar _ = panic(0)\n"}, "")
	told(2, "MultiEdit", map[string]any{"file_path": cart, "edits": []any{map[string]any{"old_string": "(0)", "new_string": "(3)"}}}, "panic(3)")
	told(2, "apply_patch", patch("*** Add File: a.md\n+panic(4)\n*** Update File: cart.go\n@@\n-package shop\n+panic(5)"), "panic(5)")
	told(2, "apply_patch", patch("*** Delete File: db/1.sql"), "changes `db/1.sql`")
	told(0, "Write", map[string]any{"file_path": filepath.Join(s.Repo, "db/2.sql"), "content": "x"}, "")

	s.Shell("echo 1 | tee a b c > tax.go; echo 'panic(6)' > new.go; echo more >> db/1.sql; git add a")
	for command, want := range map[string]string{
		"git add b c tax.go && git commit -m x": "changes 4 files", "cd db && git commit -am x": "changes `db/1.sql`", "git add new.go; git commit": "panic(6)",
	} {
		told(2, "Bash", map[string]any{"command": command}, want)
	}
	told(0, "Bash", map[string]any{"command": "git add tax.go && git commit -m db"}, "`tax.go` without `*_test.go`")
	s.Passes("git add b c && git commit -m 'db' && git add README.md && git commit --message db")
	agent, _ := s.Runs(0, "git add $FILES && git commit")
	mustContain(t, agent, "could not be judged")
	s.Noted(notes)
}

func TestVerifyJudgesByTheChecksOfTheBase(t *testing.T) {
	t.Parallel()
	s := newSession(t, lintCheck+gitChecks)
	secret := "ghp_" + strings.Repeat("a1B2", 9)
	s.Shell("git switch -qc topic && echo '// tax' > tax.go && git add tax.go")
	out, _ := s.Exits(0, "verify")
	mustContain(t, out, "warning tested: it changes `tax.go` without", "3 of the 4 checks", "cannot judge lint")
	s.Exits(1, "verify", "--strict")

	s.Shell("git commit -qm Tax && seq 600 > 'é b.go' && echo " + secret + " >> 'é b.go' && : > .dissonance.toml && git add .")
	out, errs := s.Exits(1, "verify")
	mustContain(t, out+errs, "broken calm", "`é b.go`", "breaks calm")
	mustLack(t, out, secret)
	s.Shell("git commit -qm Loosen && touch a b c tax_test.go && git add . && git commit -qm Many && git mv db/1.sql db/2.sql && git commit -qm Move")
	out, _ = s.Exits(1, "verify", "main..HEAD", "--json")
	equal(t, "the statuses", gjson.Get(out, "checks.#.status").Raw, `["unjudged","broken","broken","kept","broken"]`)
	s.Exits(0, "verify", "HEAD~1")
	for _, span := range []string{"nowhere..HEAD", "--output=x", ""} {
		s.Exits(2, "verify", "--", span)
	}

	s.Write("shop/.git/hooks/pre-commit", "#!/bin/sh\nexec dissonance verify\n")
	s.Shell("git switch -q main && echo more >> db/1.sql && if git commit -am Change; then exit 1; fi; dissonance waive frozen --yes && git commit -am Change")
	s.Noted(1)
}

func TestReplayListsTheStops(t *testing.T) {
	t.Parallel()
	s := newSession(t, "")
	for _, command := range []string{"git commit -am One", "make lint && git commit -am Two"} {
		s.Edited("cart.go")
		s.Did("Bash", "command", command, "")
	}
	s.Exits(0, "import", s.Transcript)
	file := s.Write("mine.toml", strings.TrimPrefix(lintCheck, "[[check]]\n"))
	out, _ := s.Exits(0, "replay", file, troubledUntil)
	mustContain(t, out, "1 stop in 2 occasions", "git commit -am One", "had not passed since the edit to `cart.go`")
	out, _ = s.Exits(0, "replay", s.Write("both.toml", lintCheck+gitChecks), "--window=300w", "--json")
	equal(t, "the stops", gjson.Get(out, "[replay.stops,checks.#.replay.stops,checks.0.replay.stopped.0.conversation]").Raw, `[2,[1,0,1,1,1],"s1"]`)
	_, errs := s.Exits(2, "replay", s.Write("bad.toml", lintCheck+"max = 3"))
	mustContain(t, errs, "bad.toml: check 1", "no use for max")
}

func TestDoctorSaysWhetherChecksAreEnforced(t *testing.T) {
	t.Parallel()
	s := newSession(t, lintCheck)
	says := func(want string) {
		t.Helper()
		out, _ := s.Exits(1, "doctor", "--json")
		mustContain(t, gjson.Get(out, `checks.#(name="checks").[status,detail]`).Raw, want)
	}
	says("has not been trusted")
	s.Exits(0, "trust", "--yes")
	says("no agent runs the guard")
	hooks := func(matcher string) {
		s.Write(".claude/settings.json", `{"hooks": {"PreToolUse": [{"matcher": "`+matcher+`", "hooks": [{"command": "dissonance guard"}]}]}}`)
	}
	hooks("Bash")
	says("is not asked about Edit")
	hooks("Bash|Edit|Write")
	says(`"ok","1 check (1 blocking) enforced in Claude Code"`)
	s.Write("shop/"+checks.FileName, "odd")
	says("line 1")
}

// BenchmarkChecksInTheGuard times whole processes of the real binary, by turns in a project with no checks and in one with twenty.
func BenchmarkChecksInTheGuard(b *testing.B) {
	var file strings.Builder
	for i := range 3 {
		text := lintCheck + gitChecks + "[[check]]\nid = \"merge\"\nkind = 'never-run'\ncommands = ['gh pr merge']\nbranch = 'main'\n"
		file.WriteString(strings.ReplaceAll(text, `id = "`, fmt.Sprintf(`id = "%d`, i)))
	}
	file.WriteString(lintCheck + "[[check]]\nkind = 'never-run'\ncommands = ['npm']\ninstead = 'pnpm'\n")
	sessions := []*session{newSession(b, ""), newSession(b, file.String())}
	if err := os.Remove(filepath.Join(sessions[0].Repo, checks.FileName)); err != nil {
		b.Fatal(err)
	}
	sessions[1].Exits(0, "trust", "--yes")
	for _, tool := range []string{"Bash", "Edit"} {
		b.Run(tool, func(b *testing.B) {
			const turns = 201
			var times, work [2][]time.Duration
			for i := range 2 * turns {
				s := sessions[i%2]
				cmd := s.Command("guard")
				cmd.Stdin = strings.NewReader(s.payload(tool, map[string]any{
					"command": "cd db && go test ./... 2>&1 | tail -20", "file_path": "cart.go", "old_string": "shop", "new_string": "cart",
				}))
				began := time.Now()
				if out, err := cmd.Output(); err != nil || len(out) > 0 {
					b.Fatalf("%v %s", err, out)
				}
				times[i%2], work[i%2] = append(times[i%2], time.Since(began)), append(work[i%2], cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
			}
			for unit, lists := range map[string][2][]time.Duration{"ms": times, "cpu-ms": work} {
				for i, name := range []string{"none-", "twenty-"} {
					b.ReportMetric(float64(slices.Sorted(slices.Values(lists[i]))[turns/2].Microseconds())/1000, name+unit)
				}
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}
