package ingest

import (
	"bufio"
	"bytes"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"dissonance/telemetry"
)

const cursorID = "00000000-0000-4000-8000-00000000000a"

func fixture(t testing.TB, name string) string {
	text, err := os.ReadFile(filepath.Join("testdata", name))
	check(t, err)
	return string(text)
}

// brief lists the events, one a line.
func (r reading) brief() string {
	var lines []string
	for _, e := range r.events {
		line := fmt.Sprint(e.Kind, " ", e.Agent, " ", e.Model, " ", e.Subject, " ", e.Delegate, " ", e.Outcome, " ", e.Detail)
		if e.InputTokens+e.OutputTokens > 0 {
			line += fmt.Sprint(" ", e.InputTokens, "/", e.OutputTokens)
		}
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return strings.Join(append(lines, r.warnings...), "\n")
}

func readIn(t *testing.T, root, name string) reading {
	in := &input{Reader: bufio.NewReaderSize(nil, headSize), ctx: t.Context(), path: filepath.Join("testdata", name), root: root, keepsText: true}
	check(t, in.open(func() error { return in.parse(nil) }))
	return reading{in.events, in.conversations, in.warnings}
}

func TestDialogues(t *testing.T) {
	for name, want := range map[string]string{
		"copilot.jsonl": `
turn copilot gpt-5 100/10
operation copilot gpt-5 bash error Error: no tax
operation copilot gpt-5 view error Path does not exist
operation copilot gpt-5 bash rejected use pnpm
turn copilot gpt-5 0/5
operation copilot gpt-5 apply_patch ok
operation copilot gpt-5 bash ok
operation copilot gpt-5 task code-review ok
turn code-review claude-opus-4.8
operation code-review claude-opus-4.8 grep ok
verdict code-review block The tax is never rounded down.
turn copilot gpt-5 150/1
# cop-1
typed | add the tax
command | npm test | error | Error: no tax
read | tax.js | error | Path does not exist
command | npm install | rejected
typed | use pnpm
edit | tax.js | ok
command | pnpm build | error | Exit code 2
read | a1 | . | ok
reply | The tax is in.`,
		"vscode.jsonl": `
turn copilot Claude Sonnet 4.5 70/8
operation copilot Claude Sonnet 4.5 run_in_terminal error FAIL cart
operation copilot Claude Sonnet 4.5 copilot_readFile error no such file
operation copilot Claude Sonnet 4.5 copilot_insertEdit ok
operation copilot Claude Sonnet 4.5 run_in_terminal rejected never push
turn copilot gpt-5
operation copilot gpt-5 run_in_terminal ok
turn copilot gpt-5
# vs-1
typed | mend the cart
command | api | make test | error | FAIL cart
read | gone.go | error | no such file
edit | cart.go | ok
command | git push | rejected
reply | Mended cart.go.
typed | never push
command | make serve
reply | Done.`,
		"cursor/" + cursorID + ".jsonl": `
turn cursor
operation cursor Read
operation cursor Task renamer
turn cursor
operation cursor Shell
turn cursor
operation cursor Shell
turn cursor
turn cursor
operation cursor ApplyPatch
# ` + cursorID + `
typed | rename the total
read | cart.go
command | api | go test ./...
command | api | go test ./...
reply | Renamed.
call | review
typed | the cart
edit | sum.go`,
		"opencode.json": `
turn opencode kimi-k2 27/4
operation opencode kimi-k2 bash error lint: unused x
operation opencode kimi-k2 edit rejected that file is generated
operation opencode kimi-k2 invalid error The arguments are invalid
operation opencode kimi-k2 read
turn opencode kimi-k2
operation opencode kimi-k2 bash ok
# ses_1
typed | lint it
command | api | make lint | error | lint: unused x
edit | x.go | rejected
typed | that file is generated
call | error | The arguments are invalid
read | y.go
command | make generate | ok
reply | Clean now.`,
	} {
		t.Run(name, func(t *testing.T) {
			r := readIn(t, "/src/shop", name)
			expect(t, r.brief()+"\n"+r.steps(), want)
		})
	}
}

func TestNobodyTypedAScriptsPromptToCopilot(t *testing.T) {
	text := fixture(t, "copilot.jsonl") + `{"type":"user.message","data":{"content":"and the docs"},"id":"z","timestamp":"` + second(59) + `"}`
	for instructions, want := range map[string]int{
		`CLI.\nUse the ask_user tool.`:                  2,
		`CLI.\nWork alone.`:                             1,
		`CLI. You are running in non-interactive mode.`: 0,
	} {
		steps := readAll(t, strings.Replace(text, `CLI.\nUse the ask_user tool.`, instructions, 1)).steps()
		if got := strings.Count(steps, "add the tax") + strings.Count(steps, "and the docs"); got != want {
			t.Errorf("after %q, %d messages were typed; want %d", instructions, got, want)
		}
	}
}

func TestAChatIsTheSameAsADocumentAndAsALog(t *testing.T) {
	const chat = `{"responderUsername":"GitHub Copilot","requests":[` + "\n" + `{"requestId":"r","timestamp":1778576400000,"message":{"text":"go"},"result":{},` +
		`"response":[{"kind":"toolInvocationSerialized","toolId":"run_in_terminal","isConfirmed":false,"toolSpecificData":{"kind":"terminal","command":"make"}}]}],"sessionId":"s"}`
	document, log := readAll(t, chat), readAll(t, `{"kind":0,"v":`+strings.ReplaceAll(chat, "\n", "")+"}")
	expect(t, document.steps(), "# s\ntyped | go\ncommand | make | rejected")
	expect(t, fmt.Sprint(log), fmt.Sprint(document))
}

func TestACallThatFailedBeforeTheChatShowedItCounts(t *testing.T) {
	text := strings.NewReplacer(`"toolId":"copilot_readFile"`, `"toolId":"copilot_listDirectory"`, `"u":{"path":"/src/shop/gone.go"`, `"u":{"path":"/src/shop/api"`,
		`"}]}],"toolCallResults"`, `"},{"id":"m3","name":"list_dir","arguments":"{}"}]}],"toolCallResults"`).Replace(fixture(t, "vscode.jsonl"))
	if got := readAll(t, text).steps(); !strings.Contains(got, "gone.go | error | no such file\nread | ") || !strings.Contains(got, " | ok\nedit") {
		t.Errorf("the steps are:\n%s", got)
	}
}

func TestCursorTime(t *testing.T) {
	for text, want := range map[string]string{
		"Friday, May 8, 2026, 6:05 AM (UTC+5:30)":      "2026-05-08T00:35:00Z",
		"Monday, August 24, 2026, 12:01 PM (UTC-3:30)": "2026-08-24T15:31:00Z",
		"Monday, Aug 24, 2026, 3:01\u202fPM (UTC)":     "2026-08-24T15:01:00Z",
		"Monday, Aug 24, 2026":                         "0001-01-01T00:00:00Z",
	} {
		expect(t, cursorTime(text).Format(time.RFC3339), want)
	}
}

func TestACursorSubagentWorksWhenItWasAsked(t *testing.T) {
	dir := filepath.Join(t.TempDir(), cursorID)
	parent := write(t, filepath.Join(dir, cursorID+".jsonl"), []byte(fixture(t, "cursor/"+cursorID+".jsonl")))
	write(t, filepath.Join(dir, "subagents", "00000000-0000-4000-8000-00000000000b.jsonl"), []byte(
		`{"role":"user","message":{"content":[{"type":"text","text":"<user_query>\nRename it.\n</user_query>"}]}}
{"role":"assistant","message":{"content":[{"type":"tool_use","name":"Write","input":{"path":"/src/shop/total.go"}}]}}`))
	steps, err := Steps(t.Context(), parent, "/src/shop")
	check(t, err)
	if s := steps[2]; s.Path != "total.go" || s.Subagent == "" || steps[3].Text != "go test ./..." {
		t.Errorf("the steps are %+v", steps)
	}
	b := newBench(t)
	b.load(dir)
	if got := b.listing("operations"); !strings.Contains(got, "operation renamer Write") {
		t.Errorf("the operations are:\n%s", got)
	}
}

// A liveDatabase is OpenCode's, held open as it is while OpenCode runs.
type liveDatabase struct {
	testing.TB
	*sql.DB
}

func newLiveDatabase(t testing.TB, path string) liveDatabase {
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	db, err := sql.Open("sqlite", path)
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	db.SetMaxOpenConns(1)
	live := liveDatabase{t, db}
	live.do(`PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
		CREATE TABLE session (id, parent_id, directory);
		CREATE TABLE message (id, session_id, time_created, time_updated, data);
		CREATE TABLE part (id, message_id, data);
		CREATE TABLE session_v2 (id, parent_id, directory);
		CREATE TABLE session_message (id, session_id, type, seq, time_created, time_updated, data)`)
	return live
}

func (db liveDatabase) do(statement string, args ...any) {
	db.Helper()
	_, err := db.ExecContext(db.Context(), statement, args...)
	check(db, err)
}

// add stores the fixture's session, under an id of its own.
func (db liveDatabase) add(id, dir string) {
	db.do("INSERT INTO session VALUES (?, NULL, ?)", id, dir)
	for i, message := range gjson.Get(fixture(db, "opencode.json"), "messages").Array() {
		name := fmt.Sprint(id, i)
		db.do("INSERT INTO message VALUES (?, ?, ?3, ?3, ?)", name, id, i, message.Get("info").Raw)
		for j, part := range message.Get("parts").Array() {
			db.do("INSERT INTO part VALUES (?, ?, ?)", fmt.Sprint(name, j), name, part.Raw)
		}
	}
}

func TestOpenCodesDatabaseIsReadWhileItIsWritten(t *testing.T) {
	home := emptyHome(t)
	shop := newCheckout(t, filepath.Join(home, "shop")).dir
	path := filepath.Join(home, ".local/share/opencode/opencode.db")
	b, db := newBench(t).in(shop), newLiveDatabase(t, path)
	db.add("ses_1", shop)
	db.add("ses_fork", shop)
	db.do("INSERT INTO part VALUES ('torn', 'ses_11', '{\"type')")
	db.do("INSERT INTO session_v2 VALUES ('ses_2', 'ses_1', ?), ('ses_3', NULL, ?)", shop, filepath.Join(home, "other"))
	const reply = `{"time":{"created":1778576460000},"agent":"explore","model":{"id":"glm-5"},"content":[{"type":"tool","id":"c","name":"shell","state":%s}]}`
	db.do("INSERT INTO session_message VALUES ('m', 'ses_2', 'assistant', 1, 1, 1, ?1), ('n', 'ses_3', 'assistant', 1, 1, 1, ?1)",
		fmt.Sprintf(reply, `{"status":"running","input":{"command":"make"}}`))
	db.do("BEGIN IMMEDIATE")
	db.do("UPDATE session_message SET time_updated = 2, data = ? WHERE id = 'm'",
		fmt.Sprintf(reply, `{"status":"completed","input":{"command":"make"},"content":[{"type":"text","text":"no rule"}],"metadata":{"exit":2}}`))
	before, err := os.ReadFile(path)
	check(t, err)
	if r := b.sync(); r.Files != 3 || r.Skipped != 1 || b.retro(always()).Operations != (telemetry.Operations{Measured: true, Total: 6, Errors: 2, Rejections: 1}) {
		t.Errorf("got %+v and:\n%s", r, b.listing("operations"))
	}
	db.do("COMMIT")
	if r := b.sync(); r.Files != 1 || r.Unchanged != 2 || !strings.Contains(b.listing("errors"), "operation explore glm-5 shell error no rule") {
		t.Errorf("got %+v and:\n%s", r, b.listing("operations"))
	}
	if r := b.load(filepath.Join("testdata", "opencode.json"), path); r.Added != 0 || !strings.Contains(fmt.Sprint(r.Warnings), "left out 1 session of other projects") {
		t.Errorf("importing it by name gave %+v", r)
	}
	if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
		t.Error("the database was written")
	}
}

func TestADatabaseThatIsNotOpenCodesIsAWarning(t *testing.T) {
	home := emptyHome(t)
	t.Setenv("OPENCODE_DB", write(t, filepath.Join(home, "work.db"), []byte("not a database")))
	newLiveDatabase(t, filepath.Join(home, ".local/share/opencode/opencode-next.db")).do("DROP TABLE part; DROP TABLE session_v2")
	if got := fmt.Sprint(newBench(t).sync().Warnings); !strings.Contains(got, "work.db could not be read") || !strings.Contains(got, "upgrade dissonance") {
		t.Errorf("the warnings are %s", got)
	}
}

func TestEachHarnessIsFoundAndCountsOnceWithItsCheckpoint(t *testing.T) {
	home := emptyHome(t)
	shop := newCheckout(t, filepath.Join(home, "my_shop"))
	shop.git("commit", "-q", "--allow-empty", "-m", "Start")
	here := func(name string) []byte {
		return []byte(strings.ReplaceAll(fixture(t, name), "/src/shop", filepath.ToSlash(shop.dir)))
	}
	const undated = `{"role":"user","message":{"content":"hello"}}` + "\n" + `{"role":"assistant","message":{"content":"Hello."}}`
	shop.git("checkout", "-q", "--orphan", "entire/checkpoints/v1")
	for id, text := range map[string]string{
		"cop-1": fixture(t, "copilot.jsonl"), "ses_1": fixture(t, "opencode.json"), cursorID: fixture(t, "cursor/"+cursorID+".jsonl"), "undated": undated,
	} {
		write(t, filepath.Join(shop.dir, "ab", id, "0/full.jsonl"), []byte(text))
		write(t, filepath.Join(shop.dir, "ab", id, "0/metadata.json"), fmt.Appendf(nil, `{"session_id":%q,"created_at":%q}`, id, second(0)))
	}
	shop.git("add", ".")
	shop.git("commit", "-q", "-m", "Checkpoint")
	shop.git("checkout", "-q", "main")
	b := newBench(t).in(shop.dir)
	covered := func(want string) {
		t.Helper()
		warnings := b.sync().Warnings
		var got []string
		for _, c := range b.retro(always()).Coverage {
			if c.Events > 0 && c.Source != telemetry.SourceGit {
				got = append(got, fmt.Sprint(c.Source, " ", c.Events))
			}
		}
		expect(t, strings.Join(append(got, warnings...), ", "), want)
	}
	covered("copilot-cli 12, cursor 11, opencode 7")

	write(t, filepath.Join(home, ".copilot/session-state/cop-1/events.jsonl"), here("copilot.jsonl"))
	write(t, filepath.Join(home, ".copilot/session-state/cop-1/files/notes.json"), []byte("{"))
	project := filepath.Join(home, ".cursor/projects", strings.TrimSuffix(slugOf(shop.dir), "-"), cursorTranscripts)
	write(t, filepath.Join(project, cursorID, cursorID+".jsonl"), here("cursor/"+cursorID+".jsonl"))
	write(t, filepath.Join(project, "00000000-0000-4000-8000-00000000000c.jsonl"), []byte(undated)) // it names no path
	t.Setenv("VSCODE_APPDATA", home)
	for window, folder := range map[string]string{"a": shop.dir, "b": filepath.Join(home, "other")} {
		storage := filepath.Join(home, "Code/User/workspaceStorage", window)
		write(t, filepath.Join(storage, "workspace.json"), fmt.Appendf(nil, `{"folder":"file:///%s"}`, strings.TrimPrefix(filepath.ToSlash(folder), "/")))
		write(t, filepath.Join(storage, "chatSessions/1.jsonl"), bytes.ReplaceAll(here("vscode.jsonl"), []byte("vs-1"), []byte(window)))
	}
	newLiveDatabase(t, filepath.Join(home, ".local/share/opencode/opencode.db")).add("ses_1", shop.dir)
	covered("copilot-cli 12, copilot-vscode 8, cursor 12, opencode 7")
}
