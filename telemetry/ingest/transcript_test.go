package ingest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"dissonance/telemetry"
	"dissonance/telemetry/internal/conversation"
)

// A reading is what the readers made of some transcripts, with text kept.
type reading struct {
	events        []telemetry.Event
	conversations []conversation.Conversation
	warnings      []string
}

func readAll(t *testing.T, texts ...string) (r reading) {
	t.Helper()
	for _, text := range texts {
		in := &input{Reader: bufio.NewReaderSize(strings.NewReader(text), headSize), ctx: t.Context(), path: "absent/t.jsonl", keepsText: true}
		check(t, in.parse(nil))
		r = reading{append(r.events, in.events...), append(r.conversations, in.conversations...), append(r.warnings, in.warnings...)}
	}
	return r
}

// steps lists the joined conversations, one step a line.
func (r reading) steps() string {
	var lines []string
	for _, c := range conversation.Join(r.conversations) {
		lines = append(lines, "# "+c.ID)
		for _, s := range c.Steps {
			fields := []string{string(s.Kind), s.Subagent, s.Dir, s.Text, s.Path, string(s.Outcome), s.Failure}
			lines = append(lines, strings.ReplaceAll(strings.Join(slices.DeleteFunc(fields, func(f string) bool { return f == "" }), " | "), "\n", "⏎"))
		}
	}
	return strings.Join(lines, "\n")
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if diff := cmp.Diff(strings.TrimSpace(want), got); diff != "" {
		t.Error(diff)
	}
}

func quoted(text string) string {
	encoded, _ := json.Marshal(text)
	return strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(string(encoded))
}

func second(n int) string {
	return time.Date(2026, 5, 12, 9, 0, n, 0, time.UTC).Format(time.RFC3339)
}

// loadAll imports files of these names and texts, in this order, from one folder.
func (b bench) loadAll(files ...[2]string) {
	dir := b.TempDir()
	for _, file := range files {
		write(b, filepath.Join(dir, file[0]), []byte(file[1]))
	}
	for _, file := range files {
		b.load(filepath.Join(dir, file[0]))
	}
}

func TestGeminiSteps(t *testing.T) {
	shell := func(id, command, output string) string {
		return fmt.Sprintf(`{"id":%q,"name":"run_shell_command","args":{"command":%q,"dir_path":"web"},"status":"success",`+
			`"result":[{"functionResponse":{"response":{"output":%q}}}]}`, id, command, output)
	}
	hash := strings.TrimPrefix(hashedOrigin("/home/ana/shop"), hashedPrefix)
	r := readAll(t, `{"sessionId":"g1","projectHash":"`+hash+`"}
{"id":"1","timestamp":"`+second(1)+`","type":"user","content":[{"text":"fix @a.go\n--- Content from referenced files ---\npackage a"}]}
{"id":"2","timestamp":"`+second(2)+`","type":"gemini","model":"gemini-3-pro","toolCalls":[`+strings.Join([]string{
		`{"id":"a","name":"replace","args":{"file_path":"/home/ana/shop/a.go"},"status":"success"}`,
		shell("b", "pytest", "Output: bash: pytest: command not found\nExit Code: 127\nProcess Group PGID: 8"),
		shell("c", "cat log", "Output: Exit Code: 1\nwas logged\nProcess Group PGID: 8"),
		shell("d", "false", "Command: false\nDirectory: (root)\nOutput: (empty)\nError: (none)\nExit Code: 1\nSignal: 0\nBackground PIDs: (none)\nProcess Group PGID: 8"),
		shell("e", "serve", "Command moved to background (PID: 9)."),
	}, ",")+`]}
{"id":"3","timestamp":"`+second(3)+`","type":"gemini","content":"Fixed."}`)
	expect(t, r.steps(), `
# g1
typed | fix @a.go
edit | a.go | ok
command | web | pytest | error | bash: pytest: command not found
command | web | cat log | ok
command | web | false | error | Exit code 1
command | web | serve
reply | Fixed.`)
	if failed := slices.DeleteFunc(r.events, func(e telemetry.Event) bool { return e.Outcome != telemetry.Failed }); len(failed) != 2 || failed[0].Conversation != "g1" {
		t.Errorf("the errors are %+v", failed)
	}
}

func TestCountsOfTokensAsTheyAreSaved(t *testing.T) {
	for count, want := range map[string]int64{
		`26250`: 26250, `26250.0`: 26250, `2.625e4`: 26250, `"26250"`: 26250, `"26250.0"`: 26250, `" 26,250"`: 26250, `null`: 0,
		`"many"`: -1, `-3`: -1, `1.234`: -1, `{}`: -1,
	} {
		for _, text := range []string{
			`{"parentUuid":null,"type":"assistant","timestamp":"` + second(1) + `","message":{"id":"m","model":"x","usage":{"input_tokens":` + count + `}}}`,
			rollout(`{"id":"a"}`, `turn_context {"model":"x"}`, `event_msg {"type":"token_count","info":{"last_token_usage":{"input_tokens":`+count+`}}}`),
			`{"sessionId":"g","projectHash":"h","messages":[{"id":"1","timestamp":"` + second(1) + `","type":"gemini","tokens":{"input":` + count + `}}]}`,
		} {
			if r := readAll(t, text); r.events[0].InputTokens != max(0, want) || (len(r.warnings) == 1) != (want < 0) {
				t.Errorf("%s gave %d and %q from %s", count, r.events[0].InputTokens, r.warnings, r.events[0].Source)
			}
		}
	}
}

func TestMostlyUnknownRowsAreWarnedOf(t *testing.T) {
	deed := `event_msg {"type":"item_completed","item":{"type":"Deed"}}`
	for text, want := range map[string]string{
		rollout(`{"id":"a"}`, deed, deed, deed, `step {}`):                                       "4 of its 5 rows are of kinds that the codex reader does not know (Deed, step)",
		rollout(`{"id":"a"}`, deed, `turn_context {}`):                                           "",
		strings.Repeat(`{"parentUuid":null,"type":"exchange"}`+"\n", 3):                          "(exchange)",
		strings.Repeat(`{"parentUuid":null,"type":"progress"}`+"\n", 3):                          "",
		`{"sessionId":"g","projectHash":"h"}` + strings.Repeat("\n"+`{"$append":{"id":"1"}}`, 3): "(no type)",
	} {
		if got := strings.Join(readAll(t, text).warnings, "\n"); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestALineOverTheLimitCostsATranscriptOnlyThatLine(t *testing.T) {
	text := io.MultiReader(strings.NewReader(claudeFile("s", "", uses("t1", "Bash", `{}`))), io.LimitReader(&endless{}, maxLine+2<<20),
		strings.NewReader("\n"+claudeFile("s", "", uses("t2", "Bash", `{}`))))
	in := &input{Reader: bufio.NewReaderSize(text, 1<<20), ctx: t.Context(), path: "t.jsonl"}
	check(t, in.parse(nil))
	if in.emitted != 4 || in.skipped != 1 || !strings.Contains(in.warnings[0], "t.jsonl:2: skipped: it is longer than the limit") {
		t.Errorf("got %d events and %q", in.emitted, in.warnings)
	}
}

func TestReviewsBehindLongCommentsAndDismissed(t *testing.T) {
	review := func(id int, state, body string) string {
		return fmt.Sprintf(`{"id":"R%d","author":{"login":"sam"},"state":%q,"submittedAt":%q,"body":%q}`, id, state, second(id), body)
	}
	b := newBench(t)
	b.loadAll([2]string{"pr.json", `{"comments":[{"body":"` + strings.Repeat("a", 2*headSize) + `"}],"reviews":[` + strings.Join([]string{
		review(1, "DISMISSED", "Needs a test"), review(2, "DISMISSED", "Looks odd"), review(3, "DISMISSED", "Verdict: APPROVE"), review(4, "COMMENTED", ""),
	}, ",") + `],"timelineItems":{"nodes":[{"previousReviewState":"CHANGES_REQUESTED","review":{"id":"R1"}}]}}`})
	expect(t, b.listing("verdicts"), "verdict block Needs a test\nverdict unknown Looks odd\nverdict pass Verdict: APPROVE")
}

// changedReadings are transcripts of each kind whose events now have other ids, agents or outcomes than the last release gave them.
func changedReadings() [][2]string {
	relayed := `"type":"assistant","message":{"id":"relay","model":"glm-5","content":"x","usage":{"input_tokens":5}}`
	side, context := `"isSidechain":true,"agentId":"a5c0ffe",`, `turn_context {"model":"gpt-5.5"}`
	return [][2]string{
		{"s.jsonl", claudeFile("s", "", relayed, types("on"), relayed,
			uses("a", "Task", `{"subagent_type":"explorer"}`), returns("a", false, "done")+`,"toolUseResult":{"agentId":"a5c0ffe"}`)},
		{"agent.jsonl", claudeFile("s", side, uses("a", "Task", `{}`), uses("b", "Grep", `{}`))},
		{"r1.jsonl", rollout(`{"id":"r1"}`, context, counts(10), invokes("c", "exec", "x"),
			completes(`"type":"CommandExecution","id":"exec-1","exit_code":1`), answers("c", "Script completed"))},
		{"r2.jsonl", rollout(`{"id":"r2","source":{"subagent":{"thread_spawn":{"parent_thread_id":"r1"}}}}`,
			"="+context, "="+counts(10), "="+invokes("c", "exec", "x"), counts(20))},
	}
}

func TestReadingAgainAfterAnUpgradeDoublesNothing(t *testing.T) {
	// What the last release made of them.
	const released = `{"dissonance_export":1,"id":"a","time":"2026-05-12T09:00:00Z","kind":"operation","agent":"subagent:a5c0ffe","model":"claude-opus-4-6","task":"conversation@s","subject":"Task","outcome":"ok","source":"claude-code","delegate":"general-purpose"}
{"dissonance_export":1,"id":"m-a","time":"2026-05-12T09:00:00Z","kind":"turn","agent":"subagent:a5c0ffe","model":"claude-opus-4-6","task":"conversation@s","source":"claude-code"}
{"dissonance_export":1,"id":"relay","time":"2026-05-12T09:00:00Z","kind":"turn","agent":"claude-code","model":"glm-5","task":"conversation@s","input_tokens":5,"source":"claude-code"}
{"dissonance_export":1,"id":"b","time":"2026-05-12T09:00:01Z","kind":"operation","agent":"subagent:a5c0ffe","model":"claude-opus-4-6","task":"conversation@s","subject":"Grep","source":"claude-code"}
{"dissonance_export":1,"id":"m-b","time":"2026-05-12T09:00:01Z","kind":"turn","agent":"subagent:a5c0ffe","model":"claude-opus-4-6","task":"conversation@s","source":"claude-code"}
{"dissonance_export":1,"id":"codex:aa1d12b81fbbf0f6fdf165fb","time":"2026-05-12T09:00:03Z","kind":"turn","agent":"codex","model":"gpt-5.5","task":"conversation@r1","input_tokens":10,"source":"codex"}
{"dissonance_export":1,"id":"codex:702dd93392e30ca88b16c9d5","time":"2026-05-12T09:00:04Z","kind":"operation","agent":"codex","model":"gpt-5.5","task":"conversation@r1","subject":"exec","outcome":"ok","source":"codex"}
{"dissonance_export":1,"id":"subagent:a5c0ffe","time":"2026-05-12T09:00:04Z","kind":"role","subject":"explorer","source":"claude-code"}
{"dissonance_export":1,"id":"codex:9b2ed84d9d9aa5887200ce6a","time":"2026-05-12T09:01:41Z","kind":"operation","agent":"codex","model":"gpt-5.5","task":"conversation@r2","subject":"exec","source":"codex"}
{"dissonance_export":1,"id":"codex:b46a22e7e5ecd4ce12aa4970","time":"2026-05-12T09:01:41Z","kind":"turn","agent":"codex","model":"gpt-5.5","task":"conversation@r2","input_tokens":10,"source":"codex"}
{"dissonance_export":1,"id":"codex:6e13e36094285e5c9e253f79","time":"2026-05-12T09:01:42Z","kind":"turn","agent":"codex","model":"gpt-5.5","task":"conversation@r2","input_tokens":20,"source":"codex"}
`
	fresh := newBench(t)
	upgraded := fresh.in("upgraded")
	upgraded.loadAll([2]string{"export.jsonl", released})
	sorted := func(b bench) string {
		b.loadAll(changedReadings()...)
		return strings.Join(slices.Sorted(strings.SplitSeq(b.listing("events"), "\n")), "\n")
	}
	expect(t, sorted(upgraded), sorted(fresh))
}
