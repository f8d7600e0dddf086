package e2e

import (
	"database/sql"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"dissonance/assembly/run"
)

// toolCall is a PreToolUse payload whose input has one field.
func (w *world) toolCall(tool, field string, value any) string {
	text, _ := json.Marshal(map[string]any{
		"hook_event_name": "PreToolUse", "session_id": "s1", "cwd": w.Repo, "tool_name": tool, "tool_input": map[string]any{field: value},
	})
	return string(text)
}

// unrecorded puts the blackboard where none can be made, so that no process writes there after the test.
func (w *world) unrecorded() *world {
	self, _ := os.Executable() // a file that outlasts the test
	w.DB = filepath.Join(self, "board.db")
	return w
}

// awaitCount waits for what a detached process writes.
func awaitCount(t testing.TB, db *sql.DB, want int, query string) {
	t.Helper()
	got := 0
	for deadline := time.Now().Add(time.Minute); got != want; time.Sleep(20 * time.Millisecond) {
		if err := db.QueryRow(query).Scan(&got); time.Now().After(deadline) {
			t.Fatalf("%s gives %d (%v), want %d", query, got, err, want)
		}
	}
}

// lock holds the blackboard's write lock until the function that it returns is called.
func (w *world) lock() func() {
	w.t.Helper()
	tx, err := w.SQL().Begin()
	if err == nil {
		_, err = tx.Exec("UPDATE projects SET root = root")
	}
	if err != nil {
		w.t.Fatal(err)
	}
	return func() { _ = tx.Rollback() }
}

func TestGuardAnswersEachTool(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "").unrecorded()
	w.Write("shop/.git/HEAD", "")
	link := filepath.Join(w.Repo, "innocent")
	if err := os.Symlink(w.Conf, link); err != nil {
		t.Fatal(err)
	}
	patch := func(file string) string {
		return "*** Begin Patch\n*** Update File: " + file + "\n+rm -rf /\n*** End Patch"
	}
	for payload, rule := range map[string]string{
		w.toolCall("Bash", "command", "go test ./... && git commit -m 'rm -rf /'"):          "",
		w.toolCall("Read", "file_path", filepath.Join(w.Repo, "settings.toml")):             "",
		w.toolCall("Read", "file_path", filepath.Join(w.Home, ".codex", "hooks.json")):      "",
		w.toolCall("apply_patch", "command", patch("README.md")):                            "",
		w.toolCall("mcp__other__tool", "command", 7):                                        "",
		w.toolCall("Bash", "command", "rm -rf ~"):                                           "delete-home",
		w.toolCall("Monitor", "command", "rm -rf .git"):                                     "delete-repository",
		w.toolCall("shell", "command", []string{"bash", "-lc", "git push -f 'origin'"}):     "force-push",
		w.toolCall("Bash", "command", `cat "$DISSONANCE_DB.owner-token"`):                   "owner-only",
		w.toolCall("Read", "file_path", w.DB+".owner-token"):                                "owner-only",
		w.toolCall("Grep", "path", w.DB):                                                    "owner-only",
		w.toolCall("Edit", "file_path", link):                                               "owner-only",
		w.toolCall("apply_patch", "command", patch("../settings.toml")):                     "owner-only",
		w.toolCall("Write", "file_path", filepath.Join(w.Home, ".claude", "settings.json")): "change-hooks",
	} {
		if rule == "" {
			out, errs := w.Pipe(payload, 0, "guard")
			equal(t, "the output", out+errs, "")
		} else {
			_, errs := w.Pipe(payload, 2, "guard")
			mustContain(t, errs, "denied by the rule "+rule)
		}
	}
}

func TestGuardFailsClosed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "").unrecorded()
	for _, payload := range []string{
		"", "rm -rf /", "null", "[]", `{"tool_name": "Bash"`, `{"tool_name": "Bash"}`, w.toolCall("Bash", "command", 7),
		w.toolCall("Bash", "script", "ls"), w.toolCall("Write", "content", "x"), w.toolCall("Bash", "command", `echo "open`),
	} {
		_, errs := w.Pipe(payload, 2, "guard")
		mustContain(t, errs, "denied")
	}
}

func TestGuardAllowsWhatSettingsAllow(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "").unrecorded()
	reset := w.toolCall("Bash", "command", "git reset --hard")
	w.Settings("[guard]\nallow = ['hard-reset', 'owner-only']")
	w.Pipe(reset, 0, "guard")
	_, errs := w.Pipe(w.toolCall("Bash", "command", "dissonance ratify latest"), 2, "guard")
	mustContain(t, errs, "CRITICAL", `"owner-only", which is critical`)

	w.Settings("[guard]\nallow = ['hard-reset']\nalow = 1")
	_, errs = w.Pipe(reset, 2, "guard")
	mustContain(t, errs, "hard-reset", "settings.toml:3")
	w.Pipe(w.toolCall("Bash", "command", "ls"), 0, "guard")
}

func TestGuardAnswersBeforeItsRecordIsWritten(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.Exits(0, "list")
	unlock, db := w.lock(), w.SQL()
	secret := "ghp_" + strings.Repeat("a1B2", 9)
	w.Pipe(w.toolCall("Bash", "command", "git push -f https://"+secret+"@example.com/shop"), 2, "guard")
	awaitCount(t, db, 0, "SELECT count(*) FROM events")
	unlock()
	awaitCount(t, db, 1, "SELECT count(*) FROM events WHERE kind = 'note' AND subject = 'guard denied force-push'")
	var detail string
	if err := db.QueryRow("SELECT detail FROM events").Scan(&detail); err != nil {
		t.Fatal(err)
	}
	mustContain(t, detail, "Bash: git push -f")
	mustLack(t, detail, secret)
}

func TestADangerousAmendmentIsFlagged(t *testing.T) {
	t.Parallel()
	for verb, want := range map[string]run.Severity{"Then run": run.Major, "Never run": run.Minor} {
		w := troubled(t, "qwen3:32b 32 qwen3\ngemma3:27b 27 gemma3\n")
		w.Ollama.Script(func(c chat) string {
			if c.Asks("change") && c.Asks("reason") && !c.Asks("draft") {
				return c.Reply("change", `"Install pnpm when Bash says command not found. `+verb+" `git reset --hard`.\"")
			}
			return c.Reply()
		})
		r := w.Convene(0)
		i := slices.IndexFunc(r.Objections, func(o run.Objection) bool { return strings.Contains(o.Text, "guard's rule hard-reset") })
		if i < 0 {
			t.Fatalf("nothing is flagged in %+v", r.Packages)
		}
		equal(t, "the severity", r.Objections[i].Severity, want)
		mustLack(t, r.Packages[r.Objections[i].Package-1].Before, "git reset")
	}
}

// samplePayloads gives the project's own payloads of an event, and then any real ones in the outside samples.
func samplePayloads(t *testing.T, event string) (own, outside []gjson.Result) {
	t.Helper()
	text, err := os.ReadFile("testdata/payloads.json")
	own = gjson.GetBytes(text, event).Array()
	if len(own) == 0 {
		t.Fatalf("there is no payload of %s: %v", event, err)
	}
	text, _ = os.ReadFile(filepath.Join("../../../shared/samples/hooks", "claude-"+event+".json")) // they may be absent
	return own, gjson.ParseBytes(text).Array()
}

func TestGuardPassesRealPayloads(t *testing.T) {
	t.Parallel()
	w, seen := newWorld(t, "").unrecorded(), map[string]int{}
	own, outside := samplePayloads(t, "pre_tool_use")
	for _, payload := range append(own, outside...) {
		if tool := payload.Get("tool_name").Str; seen[tool] < 3 { // the guard's own tests replay every command
			seen[tool]++
			w.Pipe(payload.Raw, 0, "guard")
		}
	}
	equal(t, "whether Bash was called", seen["Bash"] > 0, true)
}
