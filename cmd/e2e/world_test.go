package e2e

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"dissonance/assembly/run"
)

// troubledUntil ends the week of [world.troubledWeek].
const troubledUntil = "--until=2026-03-09T00:00:00Z"

// A world is a scratch home with one project and a fake Ollama, for tests that a script cannot express.
type world struct {
	t                    testing.TB
	Home, Repo, DB, Conf string
	Ollama               *fakeOllama
	// Env is added to the environment of each command.
	Env []string
}

func newWorld(t testing.TB, models string) *world {
	t.Helper()
	dependOnSource(t)
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w := &world{
		t: t, Home: home, Repo: filepath.Join(home, "shop"), DB: filepath.Join(home, "board.db"),
		Conf: filepath.Join(home, "settings.toml"), Ollama: newFakeOllama(t, models),
	}
	w.Write("shop/README.md", "A shop.\n")
	w.Settings("")
	return w
}

// Write makes a file under the home folder.
func (w *world) Write(name, text string) string {
	w.t.Helper()
	path := filepath.Join(w.Home, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		w.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		w.t.Fatal(err)
	}
	return path
}

// Settings replaces the settings. The machine's size is fixed, so that seating is the same everywhere.
func (w *world) Settings(text string) {
	w.Write("settings.toml", text+"\n[machine]\nram = \"64GiB\"\nvram = \"48GiB\"\n")
}

// Command prepares the built command to run in the project.
func (w *world) Command(args ...string) *exec.Cmd {
	cmd := exec.Command("dissonance", args...)
	cmd.Dir = w.Repo
	cmd.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + w.Home, "CLAUDE_CONFIG_DIR=" + filepath.Join(w.Home, ".claude"),
		"CODEX_HOME=" + filepath.Join(w.Home, ".codex"), "DISSONANCE_DB=" + w.DB, "DISSONANCE_CONFIG=" + w.Conf,
		"OLLAMA_HOST=" + w.Ollama.URL, "GIT_CEILING_DIRECTORIES=" + w.Home, "GIT_CONFIG_NOSYSTEM=1", "TZ=UTC",
	}, w.Env...)
	return cmd
}

// Exits runs the command, requires its exit code, and returns its standard output and error.
func (w *world) Exits(code int, args ...string) (stdout, stderr string) {
	w.t.Helper()
	return w.Pipe("", code, args...)
}

// Pipe is Exits with a standard input.
func (w *world) Pipe(stdin string, code int, args ...string) (stdout, stderr string) {
	w.t.Helper()
	var out, errs bytes.Buffer
	cmd := w.Command(args...)
	cmd.Env = append(cmd.Env, "GOMAXPROCS=1") // other tests have the other cores, and idle threads cost a tenth of a short command
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &errs
	if err := cmd.Run(); cmd.ProcessState == nil || cmd.ProcessState.ExitCode() != code {
		w.t.Fatalf("dissonance %s: %v, want exit code %d\n%s%s", strings.Join(args, " "), err, code, &out, &errs)
	}
	return out.String(), errs.String()
}

// Run is Exits for a command that prints a run.
func (w *world) Run(code int, args ...string) run.Run {
	w.t.Helper()
	out, _ := w.Exits(code, append(args, "--json")...)
	return decodeJSON[run.Run](w.t, out)
}

// Convene holds the assembly of the troubled week.
func (w *world) Convene(code int, args ...string) run.Run {
	w.t.Helper()
	return w.Run(code, append([]string{"convene", troubledUntil, "--seed=1"}, args...)...)
}

// SQL opens the blackboard behind the program's back.
func (w *world) SQL() *sql.DB {
	db, err := sql.Open("sqlite", "file:"+filepath.ToSlash(w.DB)+"?_pragma=busy_timeout(30000)")
	if err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() { _ = db.Close() })
	return db
}

func decodeJSON[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

// troubledWeek records a week in which two agents on the given model meet
// a recurring error, three stuck tasks and three that pass and are blocked again.
func (w *world) troubledWeek(model string) *world {
	w.t.Helper()
	var lines strings.Builder
	at := time.Date(2026, 3, 7, 9, 0, 0, 0, time.UTC)
	event := func(kind, agent, task, outcome, detail string) {
		at = at.Add(20 * time.Minute)
		fmt.Fprintf(&lines, `{"time":%q,"kind":%q,"agent":%q,"model":%q,"task":%q,"subject":"Bash","outcome":%q,"detail":%q}`+"\n",
			at.Format(time.RFC3339), kind, agent, model, task, outcome, detail)
	}
	for i, verdicts := range []string{"block block block", "block pass block"} {
		for n := range 3 {
			task := fmt.Sprintf("T-%d%d", i+1, n)
			for verdict := range strings.FieldsSeq(verdicts) {
				event("operation", "builder", task, "ok", "")
				event("operation", "builder", task, "error", "pnpm: command not found")
				event("verdict", "checker", task, verdict, "the totals are still wrong")
			}
		}
	}
	w.Pipe(lines.String(), 0, "record")
	return w
}

// troubled is a world with a Claude team's troubled week.
func troubled(t testing.TB, models string) *world {
	t.Helper()
	return newWorld(t, models).troubledWeek("claude-opus-4-6")
}

func mustContain(t testing.TB, text string, parts ...string) {
	t.Helper()
	flat := strings.Join(strings.Fields(text), " ")
	for _, part := range parts {
		if !strings.Contains(flat, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func mustLack(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q should not be in:\n%s", part, text)
		}
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}
