package e2e

import (
	"archive/zip"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"dissonance/assembly/run"
)

const keepsNothing = "[sources]\nkeep_text = \"0s\""

// A remark is a message that a person typed, after which an agent ran a command that failed and names the remark's id.
type remark struct{ id, text string }

// say writes a Claude Code transcript of the troubled week. A remark has the same time wherever it is repeated.
func (w *world) say(conversation string, remarks ...remark) string {
	var lines strings.Builder
	for _, r := range remarks {
		at := time.Date(2026, 3, 6, int(r.id[0]-'a'), int(r.id[1]-'0'), 0, 0, time.UTC)
		for i, row := range [][2]string{
			{"user", fmt.Sprintf(`"role":"user","content":%q`, r.text)},
			{"assistant", fmt.Sprintf(`"id":"msg_%s","role":"assistant","model":"claude-opus-4-6","content":[{"type":"tool_use","id":"toolu_%[1]s","name":"Bash","input":{"command":"make lint"}}]`, r.id)},
			{"user", fmt.Sprintf(`"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_%s","is_error":true,"content":"Exit code 1\nerror: unused variable total_%[1]s"}]`, r.id)},
		} {
			fmt.Fprintf(&lines, `{"type":%q,"uuid":"7c1e52d0-93ab-4f60-8d15-000000000%s%d","parentUuid":null,"sessionId":%q,"cwd":%q,"timestamp":%q,"message":{%s}}`+"\n",
				row[0], r.id, i, conversation, w.Repo, at.Add(time.Duration(i)*time.Second).Format(time.RFC3339), row[1])
		}
	}
	return w.Write(".claude/projects/shop/"+conversation+".jsonl", lines.String())
}

var (
	aboutHeron  = remark{"a1", `lint fails on the "Blue Heron" checkout branch`}
	aboutOtters = remark{"b1", "the lint is failing for the otter module"}
	aboutVoles  = remark{"c1", "lint is failing again in the vole package"}
)

// complained is a world in which people reported failing lint in four conversations.
func complained(t *testing.T) *world {
	w := newWorld(t, twoModels)
	w.Write("shop/Makefile", "lint:\n\tgolangci-lint run\n")
	for _, args := range [][]string{{"init", "--quiet"}, {"add", "."}, {"commit", "--quiet", "-m", "Start the shop"}} {
		w.gitAt(monday(-2), args...)
	}
	w.say("first-conversation", aboutHeron)
	w.say("second-conversation", aboutOtters)
	w.say("third-conversation", aboutVoles)
	w.say("fourth-conversation", remark{"d1", "lint failed in CI for the wren service"})
	return w
}

func (w *world) text() string {
	out, _ := w.Exits(0, "export", "--text")
	return out
}

// onDisk is every byte of the blackboard and its log, in lower case.
func (w *world) onDisk() string {
	files, _ := filepath.Glob(w.DB + "*")
	var all []byte
	for _, file := range files {
		all = append(all, contents(w.t, file)...)
	}
	return strings.ToLower(string(all))
}

func (w *world) mustNotHold(parts ...string) {
	w.t.Helper()
	disk := w.onDisk()
	for _, part := range parts {
		if i := strings.Index(disk, strings.ToLower(part)); i >= 0 {
			w.t.Errorf("the file holds %q", disk[max(0, i-150):i+len(part)+50])
		}
	}
}

// keepOpen holds the blackboard open as a daemon does, so that its log outlives each command.
func (w *world) keepOpen() {
	if _, err := w.SQL().Exec("SELECT count(*) FROM projects"); err != nil {
		w.t.Fatal(err)
	}
}

// restore replaces the blackboard with one that the last release wrote.
func (w *world) restore(path string) {
	fixture, err := zip.OpenReader(path)
	if err != nil {
		w.t.Fatal(err)
	}
	defer fixture.Close()
	writeFile(w.t, w.DB, packedFile(w.t.(*testing.T), fixture, "blackboard.db"))
	w.execSQL("UPDATE projects SET root = ?", w.Repo)
}

func (w *world) age() { w.execSQL("UPDATE conversations SET imported = imported - 91 * 86400000") }

func TestANewBlackboardSaysOnceThatItKeepsText(t *testing.T) {
	t.Parallel()
	w := complained(t)
	if err := w.Command("import").Run(); err != nil { // as a hook starts it, with nobody to hear
		t.Fatal(err)
	}
	_, first := w.Exits(0, "import")
	_, second := w.Exits(0, "import")
	mustContain(t, first, "keeps the text of conversations for 90d")
	equal(t, "the second notice", second, "")
}

func TestAnUpgradedBlackboardKeepsTextOnceAPersonAgrees(t *testing.T) {
	t.Parallel()
	w := complained(t)
	w.restore(fixtures + "/4.zip")
	named := filepath.Dir(w.Write("elsewhere/kept.jsonl", ""))
	if err := os.Rename(w.say("named-conversation", remark{"e1", "mind the stoat"}), named+"/kept.jsonl"); err != nil {
		t.Fatal(err)
	}
	_, notice := w.Exits(0, "import", named)
	mustContain(t, notice, "keeps none until you agree", "dissonance keep-text")
	report, again := w.Exits(0, "retro", troubledUntil, "--json")
	mustContain(t, report, "until you agree")
	mustLack(t, again, "keep-text")
	checks, _ := w.Exits(0, "doctor", "--json")
	equal(t, "the doctor's word", gjson.Get(checks, `checks.#(name=="text").status`).Str, "warning")
	w.Exits(2, "keep-text")
	w.mustNotHold("otter", "stoat")

	w.Exits(0, "keep-text", "--yes")
	mustContain(t, w.text(), "otter", "stoat")
	report, _ = w.Exits(0, "retro", troubledUntil, "--json")
	mustLack(t, report, "until you agree")
	w.Exits(0, "check")
}

func TestKeepingNoTextRemovesIt(t *testing.T) {
	t.Parallel()
	w := complained(t)
	w.Exits(0, "import")
	w.keepOpen()
	before := w.text()
	w.Settings(keepsNothing)
	w.say("fifth-conversation", remark{"e1", "mind the stoat"})
	report, _ := w.Exits(0, "retro", troubledUntil, "--json")
	mustContain(t, report, "sources.keep_text is")
	w.mustNotHold("otter", "stoat")
	w.Exits(2, "keep-text", "--yes")

	w.Settings("")
	w.Exits(0, "import")
	mustContain(t, w.text(), append(strings.Split(before, "\n"), "stoat")...)
}

func TestExpiredTextReturnsOnlyForItsWindow(t *testing.T) {
	t.Parallel()
	w := complained(t)
	hooked := filepath.Join(w.Home, "hooked.jsonl")
	if err := os.Rename(w.say("named-conversation", remark{"e1", "mind the stoat"}), hooked); err != nil {
		t.Fatal(err)
	}
	w.Exits(0, "import", hooked)
	before, _ := w.Exits(0, "retro", troubledUntil, "--json")
	w.keepOpen()
	w.age()
	w.Exits(0, "import")
	w.mustNotHold("otter", "stoat")
	again, _ := w.Exits(0, "retro", troubledUntil, "--json")
	equal(t, "the retrospective", again, before)
	mustContain(t, w.text(), "otter", "stoat")

	w.age()
	w.say("second-conversation", aboutOtters, remark{"f1", "now for the lynx"})
	if err := os.Remove(w.say("third-conversation")); err != nil {
		t.Fatal(err)
	}
	w.Exits(0, "retro")
	mustContain(t, w.text(), "lynx")
	mustLack(t, w.text(), "otter")
	report, _ := w.Exits(0, "retro", troubledUntil, "--json")
	mustContain(t, report, "1 conversation cannot be seen")
	mustContain(t, w.text(), "otter", "lynx")
}

func TestAnExportHasTextOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	w, other := complained(t), newWorld(t, twoModels)
	w.say("resumed-conversation", aboutOtters, remark{"f1", "now for the lynx"})
	w.Exits(0, "import")
	plain, _ := w.Exits(0, "export")
	mustLack(t, plain, "otter", `"steps"`)
	other.Exits(0, "import", other.Write("shop.jsonl", w.text()))
	equal(t, "the export of the export", other.text(), w.text())

	const line = `{"dissonance_export":1,"conversation":"x","source":"codex","steps":[{"id":"s","time":"2026-03-06T00:00:00Z","kind":"typed","text":"password=hunter2hunter2"}]}` + "\n"
	_, warnings := other.Exits(0, "import", other.Write("more.jsonl", plain+line+strings.Replace(line, "typed", "sung", 1)))
	mustContain(t, warnings, `a step of the kind "sung"`)
	mustContain(t, other.text(), "password=[redacted]")
}

func TestAForgottenConversationIsGoneFromRunsAndNeverReturns(t *testing.T) {
	t.Parallel()
	for _, expired := range []bool{false, true} {
		w := complained(t)
		w.say("a-copy-made-before", aboutHeron, remark{"e1", "mind the stoat"})
		decided := w.Convene(0)
		w.Exits(0, "ratify", decided.ID, "--yes", "--package=1")
		pending := w.Convene(0, "--force", "--no-model")
		w.keepOpen()
		if expired {
			w.age()
			w.Exits(0, "import")
		}
		shown, _ := w.Exits(0, "show", decided.ID, "--transcript", "--json")
		mustContain(t, shown, "Heron")

		_, preview := w.Exits(2, "forget", "--conversation=first-co")
		mustContain(t, preview, "Would remove it from", "2 runs", "add --yes")
		equal(t, "the hash after a preview", w.Run(0, "show", decided.ID).Hash, decided.Hash)
		out, _ := w.Exits(0, "forget", "--conversation=first-co", "--yes")
		mustContain(t, out, decided.ID, "new hash", "Backups")
		w.mustNotHold("heron", "total_a1")

		w.say("first-conversation", aboutHeron, remark{"a2", "and the egret too"})
		w.say("a-copy-made-after", aboutHeron, remark{"a2", "and the egret too"}, remark{"f1", "now for the lynx"})
		w.Exits(0, "retro", troubledUntil)
		w.mustNotHold("heron", "total_a1", "egret")
		mustContain(t, w.text(), "stoat", "lynx", "otter")

		after := w.Run(0, "show", decided.ID)
		if after.Hash == decided.Hash || after.Decision.Hash != decided.Hash || after.Packages[0].Change != decided.Packages[0].Change {
			t.Errorf("%+v became %+v", decided, after)
		}
		shown, _ = w.Exits(0, "show", decided.ID)
		mustContain(t, shown, "Text was removed", decided.Hash[:12])
		w.Exits(4, "ratify", pending.ID, "--yes", "--accept-degraded", "--package=1", "--hash", pending.Hash)
		w.Exits(0, "ratify", pending.ID, "--yes", "--accept-degraded", "--package=1")
		w.Exits(0, "check")
	}
}

func TestAForgottenStringIsGoneEverywhere(t *testing.T) {
	t.Parallel()
	w := complained(t)
	w.Write("shop/CLAUDE.md", "- Never mention the \"Blue Heron\" deal.\n")
	w.gitAt(monday(-1), "add", ".")
	w.gitAt(monday(-1).Add(time.Hour), "commit", "--quiet", "-m", `Start the "blue heron" deal`, "-m", "For \"BLUE\nHERON\".")
	w.Exits(0, "record", "--kind=note", `--agent="Blue Heron"`)
	r := w.Convene(0)
	w.Exits(0, "reject", r.ID, "--yes", "--reason=not while the otter module is in flux")
	export := w.Write("shop.jsonl", w.text())
	w.keepOpen()

	out, _ := w.Pipe("\ufeff\"blue heron\"\r\n", 0, "forget", "--text=-", "--yes", "--json")
	for _, count := range []string{"steps", "events", "others", "runs.#"} {
		if gjson.Get(out, count).Int() == 0 || gjson.Get(out, "remains").Exists() {
			t.Errorf("no %s, or something remains, in %s", count, out)
		}
	}
	w.mustNotHold("heron")
	w.execSQL("DELETE FROM marks; DELETE FROM patches; DELETE FROM main_lines; DELETE FROM file_texts")
	w.Exits(0, "import", export)
	w.Convene(0, "--force")
	w.mustNotHold("heron")
	mustContain(t, w.text(), "lint fails on the [forgotten] checkout")

	out, _ = w.Exits(0, "forget", "--text=otter module", "--yes")
	mustContain(t, out, "still in a decision")
	w.Exits(0, "check")
	for _, bad := range [][]string{{}, {"--text=abc"}, {"--text=forgot"}, {"--text=dissent"}, {"--conversation=nobody-s"}, {"--conversation=f"}} {
		w.Exits(2, append([]string{"forget", "--yes"}, bad...)...)
	}
	w.Exits(0, "check")
}

func TestForgettingHidesNoTampering(t *testing.T) {
	t.Parallel()
	whole := complained(t)
	whole.Exits(0, "ratify", whole.Convene(0).ID, "--yes", "--package=1")
	const edit = "UPDATE runs SET result = json_set(result, '$.packages[0].change', 'Push to main.')"
	for name, c := range map[string]struct{ before, after, want string }{
		"the result, before":   {edit, "SELECT 1", "text"},
		"the result, after":    {"SELECT 1", edit, "text"},
		"the evidence, before": {"UPDATE steps SET value = json_set(value, '$.evidence.retrospective.events', 1) WHERE name = 'evidence'", "SELECT 1", "evidence"},
		"the record":           {"SELECT 1", "DELETE FROM removals", "decision"},
	} {
		w := whole.withCopy(t)
		w.tamper(c.before)
		w.Exits(0, "forget", "--text=heron", "--yes")
		w.tamper(c.after)
		out, _ := w.Exits(1, "check", "--json")
		equal(t, "what fails on editing "+name, gjson.Get(out, "problems.0.check").Str, c.want)
	}
}

func TestNothingIsForgottenUnderARun(t *testing.T) {
	t.Parallel()
	w := complained(t)
	equal(t, "status of a run that asks no model", w.Convene(0, "--no-model").Status, run.Pending)
	if t.Failed() {
		return // no call would ever stall
	}
	cmd := w.stall(2, func(c chat) string { return c.Reply() }, "convene", troubledUntil)
	_, refusal := w.Exits(2, "forget", "--text=heron", "--yes")
	mustContain(t, refusal, "is under way")
	_, _ = cmd.Process.Kill(), cmd.Wait()
	w.Exits(0, "forget", "--text=heron", "--yes")
	equal(t, "status once resumed", w.Run(0, "resume", "latest").Status, run.Pending)
	w.mustNotHold("heron")
	w.Exits(0, "check")
}

func TestBetterRulesCleanWhatIsStored(t *testing.T) {
	t.Parallel()
	// The stand-in has the key's length, and is swapped for it in the file, as if older rules had let it through.
	const standIn, key = "plainwordsthatnorulemindsatallxyz", "sk-" + "proj-4fT9xQ2mL7vB8nR3kW6yH1zD5"
	w := complained(t)
	w.say("first-conversation", remark{"a1", "lint fails, " + standIn})
	w.Write("shop/CLAUDE.md", "- Use "+standIn+" for the tests.\n")
	w.Exits(0, "record", "--kind=note", "--id=n1", "--time=2026-03-06", "--detail=use "+standIn)
	r := w.Convene(0)
	w.Exits(0, "ratify", r.ID, "--yes", "--package=1")
	w.swap(standIn, key)
	w.Exits(0, "check")
	w.keepOpen()
	w.execSQL("UPDATE custody SET redaction = 'older'")

	_, notice := w.Exits(0, "list")
	mustContain(t, notice, "1 step of 1 conversation", "1 event", "1 run")
	w.mustNotHold(key)
	after := w.Run(0, "show", r.ID)
	if len(after.Removals) != 1 || after.Removals[0].Cause != run.Redacted {
		t.Errorf("the removals are %+v", after.Removals)
	}
	w.Exits(0, "check")

	// What a cut left of a secret escapes the rules, and must not win over the same event read afresh.
	w.execSQL("UPDATE events SET detail = 'use sk-proj-4f…' WHERE id = 'n1'")
	w.Exits(0, "record", "--kind=note", "--id=n1", "--time=2026-03-06", "--detail=use "+key)
	mustLack(t, w.text(), "sk-proj")
}

// swap replaces a text throughout the blackboard, and the hashes that follow from it.
func (w *world) swap(old, with string) {
	for _, column := range []string{"runs.result", "steps.value", "calls.call", "events.detail", "conversations.steps", "file_texts.text"} {
		table, name, _ := strings.Cut(column, ".")
		w.tamper(fmt.Sprintf("UPDATE %s SET %s = replace(%[2]s, '%s', '%s')", table, name, old, with))
	}
	result := func() (text []byte) {
		db := w.SQL()
		defer db.Close()
		if err := db.QueryRow("SELECT result FROM runs").Scan(&text); err != nil {
			w.t.Fatal(err)
		}
		return text
	}
	evidence := gjson.GetBytes(result(), "evidence")
	w.tamper(fmt.Sprintf("UPDATE runs SET result = replace(result, '%s', '%x'); UPDATE steps SET value = replace(value, '%[1]s', '%[2]x')",
		evidence.Get("hash").Str, sha256.Sum256([]byte(evidence.Get("retrospective").Raw+"\n"))))
	w.tamper(fmt.Sprintf("UPDATE runs SET hash = '%x'; UPDATE decisions SET hash = '%[1]x', decision = json_set(decision, '$.hash', '%[1]x')", sha256.Sum256(result())))
}

// The fixture is a blackboard of format 4, whose own program was killed in the first call and in the last call of each step.
func TestRunsThatTheLastReleaseLeftInterruptedResume(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoModels)
	w.restore("testdata/interrupted-4.zip")
	w.Ollama.Script(eventful)
	runs := w.allRuns()
	equal(t, "runs", len(runs), 8)
	for _, r := range runs {
		equal(t, "status", r.Status, run.Interrupted)
		before := len(w.Ollama.Chats())
		resumed := w.Run(0, "resume", r.ID)
		if resumed.Status != run.Pending || len(resumed.Packages) != 3 || resumed.Evidence.Hash != r.Evidence.Hash {
			t.Errorf("%+v became %+v", r, resumed)
		}
		equal(t, "calls on record", resumed.Usage.Calls, r.Usage.Calls+len(w.Ollama.Chats())-before)
		w.Exits(0, "show", r.ID)
	}
	w.Exits(0, "ratify", runs[0].ID, "--yes", "--package=1")
	w.Exits(0, "check")
}
