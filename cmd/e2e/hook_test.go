package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

func (w *world) hookEvent(event, transcript string) string {
	return fmt.Sprintf(`{"session_id": "s1", "transcript_path": %s, "cwd": %q, "hook_event_name": %q}`, transcript, w.Repo, event)
}

// greeting is what the model is told at the start of a conversation.
func (w *world) greeting() string {
	w.t.Helper()
	out, errs := w.Pipe(w.hookEvent("SessionStart", "null"), 0, "hook")
	equal(w.t, "the complaint", errs, "")
	equal(w.t, "what the user sees", gjson.Get(out, "systemMessage").Str, gjson.Get(out, "hookSpecificOutput.additionalContext").Str)
	return gjson.Get(out, "systemMessage").Str
}

func TestHookSaysWhatIsWaiting(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	equal(t, "the greeting", w.greeting(), "")
	if _, err := os.Stat(w.DB); err == nil {
		t.Error("the hook made a blackboard")
	}
	r := w.troubledWeek("claude-opus-4-6").Convene(0, "--no-model")
	unlock := w.lock()
	mustContain(t, w.greeting(), "1 recommendation awaits", r.ID)
	elsewhere := *w
	elsewhere.Repo = w.Home
	equal(t, "the greeting in another project", elsewhere.greeting(), "")
	unlock()

	w.Exits(0, "ratify", r.ID, "--package=1,2", "--accept-degraded", "--yes")
	mustContain(t, w.greeting(), "2 ratified changes are not applied", r.ID)
	mustLack(t, w.greeting(), "await")
	w.Exits(0, "applied", r.ID, "--package=1")
	mustContain(t, w.greeting(), "1 ratified change is not applied")
	w.Exits(0, "settle", r.ID, "--package=2", "mixed")
	equal(t, "the greeting", w.greeting(), "")
}

func TestHookImportsWithoutWaiting(t *testing.T) {
	t.Parallel()
	for file, query := range map[string]string{
		"claude/s1.jsonl":       "SELECT count(*) > 5 AND max(id LIKE '%t30') FROM events", // t30 is a subagent's call
		"codex/rollout-1.jsonl": "SELECT count(*) > 0 FROM events WHERE source = 'codex'",
	} {
		w := newWorld(t, "")
		w.Exits(0, "list")
		transcript, _ := filepath.Abs("../../telemetry/ingest/testdata/" + file)
		unlock, db := w.lock(), w.SQL()
		out, errs := w.Pipe(w.hookEvent("SessionEnd", fmt.Sprintf("%q", transcript)), 0, "hook")
		equal(t, "the output", out+errs, "")
		awaitCount(t, db, 0, "SELECT count(*) FROM events")
		unlock()
		awaitCount(t, db, 1, query)
	}
}

func TestHookNeverBreaksTheAgent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.Write("board.db", strings.Repeat("not a database", 100))
	w.Settings("not settings")
	for _, payload := range []string{"", "{", "[]", w.hookEvent("SessionStart", "7"), w.hookEvent("SessionStart", "null"), w.hookEvent("Stop", "null"), w.hookEvent("Novel", "null")} {
		out, _ := w.Pipe(payload, 0, "hook", "extra", "--novel")
		equal(t, "the output", out, "")
	}
	cmd := w.Command("hook")
	if _, err := cmd.StdinPipe(); err != nil { // it stays open and silent
		t.Fatal(err)
	}
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "gave up waiting") {
		t.Errorf("with no payload: %v, %s", err, out)
	}
}

func TestHookTakesRealPayloads(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	for _, event := range []string{"session_start", "session_end", "stop", "subagent_start", "subagent_stop", "permission_request", "pre_tool_use"} {
		own, outside := samplePayloads(t, event)
		for _, payload := range append(own[:1], outside[:min(1, len(outside))]...) {
			out, errs := w.Pipe(payload.Raw, 0, "hook")
			equal(t, "the output", out, "")
			mustLack(t, errs, "payload")
		}
	}
}

// BenchmarkHooks times whole processes of the real binary, on a blackboard with half a year of ratified assemblies and one pending.
func BenchmarkHooks(b *testing.B) {
	w := troubled(b, twoModels)
	r := w.Convene(0)
	w.Exits(0, "ratify", r.ID, "--package=1,2,3", "--yes")
	copyRun(b, w, 25)
	w.Convene(0, "--force")
	mustContain(b, w.greeting(), "awaits", "78 ratified changes")
	transcript, _ := filepath.Abs("../../telemetry/ingest/testdata/codex/rollout-1.jsonl")
	for _, test := range []struct {
		name, command, payload string
		code                   int
	}{
		{"guard-allows", "guard", w.toolCall("Bash", "command", `cd src && go test ./... 2>&1 | tail -20 && git commit -am "Fix totals"`), 0},
		{"guard-denies", "guard", w.toolCall("Bash", "command", "git fetch && git reset --hard origin/main"), 2},
		{"hook-start", "hook", w.hookEvent("SessionStart", "null"), 0},
		{"hook-end", "hook", w.hookEvent("SessionEnd", fmt.Sprintf("%q", transcript)), 0},
	} {
		b.Run(test.name, func(b *testing.B) {
			times, work := make([]time.Duration, 51), make([]time.Duration, 51)
			for i := range times {
				cmd := w.Command(test.command)
				cmd.Stdin = strings.NewReader(test.payload)
				began := time.Now()
				if err := cmd.Run(); cmd.ProcessState.ExitCode() != test.code {
					b.Fatal(err)
				}
				times[i], work[i] = time.Since(began), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
				time.Sleep(100 * time.Millisecond) // lets a detached process finish, as an agent's next turn would
			}
			for unit, list := range map[string][]time.Duration{"median-ms": times, "median-cpu-ms": work} {
				slices.Sort(list)
				b.ReportMetric(float64(list[len(list)/2].Microseconds())/1000, unit)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// copyRun repeats the blackboard's only run and its decision under new ids.
func copyRun(b *testing.B, w *world, times int) {
	const script = `CREATE TEMP TABLE r AS SELECT * FROM runs LIMIT 1; CREATE TEMP TABLE d AS SELECT * FROM decisions LIMIT 1;
		UPDATE r SET seq = 100 + %[1]d, id = 'copy%[1]d'; UPDATE d SET run_id = 'copy%[1]d';
		INSERT INTO runs SELECT * FROM r; INSERT INTO decisions SELECT * FROM d; DROP TABLE r; DROP TABLE d`
	db := w.SQL()
	defer db.Close()
	for i := range times {
		if _, err := db.Exec(fmt.Sprintf(script, i)); err != nil {
			b.Fatal(err)
		}
	}
}
