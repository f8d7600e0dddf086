package ingest

import (
	"bufio"
	"fmt"
	"strings"
	"testing"
)

// rollout makes a rollout of a header and rows, each a type and a payload. A row that starts with "=" is a replay, with no pause before it.
func rollout(header string, rows ...string) string {
	var text strings.Builder
	at := 0
	if strings.Contains(header, "parent_thread_id") || strings.Contains(header, "forked_from_id") {
		at = 100
	}
	for _, row := range append([]string{"session_meta " + header}, rows...) {
		row, replayed := strings.CutPrefix(row, "=")
		if !replayed {
			at++
		}
		kind, payload, _ := strings.Cut(row, " ")
		fmt.Fprintf(&text, `{"timestamp":%q,"type":%q,"payload":%s}`+"\n", second(at), kind, payload)
	}
	return text.String()
}

func invokes(id, tool, input string) string {
	return fmt.Sprintf(`response_item {"type":"function_call","call_id":%q,"name":%q,"arguments":%s}`, id, tool, quoted(input))
}

func answers(id, output string) string {
	return fmt.Sprintf(`response_item {"type":"function_call_output","call_id":%q,"output":%s}`, id, quoted(output))
}

func completes(item string) string {
	return `event_msg {"type":"item_completed","item":{` + item + `}}`
}

func counts(total int) string {
	return fmt.Sprintf(`event_msg {"type":"token_count","info":{"total_token_usage":{"total_tokens":%d},"last_token_usage":{"input_tokens":%[1]d}}}`, total)
}

func TestCodexCalls(t *testing.T) {
	expect(t, readAll(t, rollout(`{"id":"r1","cwd":"C:\\Users\\Ana Lee\\shop"}`,
		`event_msg {"type":"user_message","message":"# Context from my IDE\n## My request for Codex:\nadd tax"}`,
		invokes("a", "shell", `{"command":["bash","-lc","go vet ./..."],"workdir":"c:\\Users\\Ana Lee\\shop\\api"}`), answers("a", "Exit code: 0\nOutput:\n"),
		invokes("b", "apply_patch", "*** Begin Patch\n*** Update File: a.go\n*** Move to: b.go\n@@\n+secret\n*** Delete File: api\\c.go\n"), answers("b", "Done"),
		invokes("c", "shell", `{"command":["apply_patch","*** Begin Patch\n*** Add File: d.go\n+x\n*** End Patch"]}`), answers("c", "patch rejected by user"),
		invokes("d", "exec_command", `{"cmd":"go test"}`), answers("d", "Process running with session ID 7\nOutput:\n--- FAIL: TestTax\n"),
		invokes("e", "write_stdin", `{"session_id":7}`), answers("e", "Process exited with code 1\nOutput:\n"),
		invokes("f", "exec_command", `{"cmd":"make serve"}`), answers("f", "Process running with session ID 8\nOutput:\n"),
		invokes("g", "exec", `await tools.exec_command({cmd:"git commit -m \"tax\""})`), answers("g", "Script completed\nOutput:\n"),
		`event_msg {"type":"exec_command_end","call_id":"h","source":"user_shell","command":["ls"],"exit_code":1}`,
		`response_item {"type":"message","role":"assistant","content":[{"type":"output_text","text":"Added."}]}`,
	), rollout(`{"id":"r2","source":"exec"}`, `event_msg {"type":"user_message","message":"from a script"}`)).steps(), `
# r1
typed | add tax
command | api | go vet ./... | ok
edit | a.go | ok
edit | b.go | ok
edit | api/c.go | ok
edit | d.go | rejected
command | go test | error | --- FAIL: TestTax
command | make serve
command | git commit -m "tax"
reply | Added.`)
}

func TestCodexItems(t *testing.T) {
	ran := func(id, command, end string) string {
		return completes(`"type":"CommandExecution","id":"` + id + `","command":["/bin/zsh","-lc","` + command + `"],"cwd":"file:///src/my%20shop/api",` + end)
	}
	text := rollout(`{"id":"r1","cwd":"/src/my shop","history_mode":"paginated"}`,
		invokes("a", "exec", "a script"),
		completes(`"type":"FileChange","id":"exec-1","status":"completed","changes":{"/src/my shop/a.go":{},"/src/my shop/b.go":{}}`),
		ran("exec-2", "pytest", `"status":"failed","exit_code":127,"aggregated_output":"pytest: command not found"`),
		ran("exec-3", "ls", `"status":"completed","exit_code":0`),
		answers("a", "Script completed\nOutput:\n"),
		invokes("b", "exec_command", `{"cmd":"npm i"}`), ran("b", "npm i", `"status":"declined"`),
		completes(`"type":"UserMessage","content":[{"type":"text","text":"use pnpm"}]`),
		completes(`"type":"EnteredReviewMode"`), completes(`"type":"UserMessage","content":[{"type":"text","text":"Review the changes"}]`),
		completes(`"type":"ExitedReviewMode","review_output":{"overall_correctness":"patch is incorrect","overall_explanation":"No tax"}`),
	)
	expect(t, readAll(t, text).steps(), `
# r1
edit | a.go | ok
edit | b.go | ok
command | api | pytest | error | pytest: command not found
command | api | ls | ok
command | npm i | rejected
typed | use pnpm
call | review`)
	b := newBench(t)
	b.loadAll([2]string{"r.jsonl", text}, [2]string{"alone.jsonl", rollout(`{"id":"r2","parent_thread_id":"r0"}`, ran("exec-4", "make", `"exit_code":2`))})
	expect(t, b.listing("events"), `
operation codex exec error pytest: command not found
operation codex exec_command rejected use pnpm
verdict review block No tax
operation codex exec_command error exit code`)
}

func TestAReplayIsItsParentsWork(t *testing.T) {
	work := []string{`turn_context {"model":"gpt-5.5"}`, `event_msg {"type":"user_message","message":"add tax"}`, invokes("a", "shell", `{"command":["make"]}`), counts(10)}
	child := func(header string, rows ...string) string {
		for i := range work {
			rows = append([]string{"=" + work[len(work)-1-i]}, rows...)
		}
		if strings.Contains(header, "forked_from_id") {
			rows = append([]string{`=session_meta {"id":"r1"}`}, rows...)
		}
		return rollout(header, rows...)
	}
	const spawned = `"source":{"subagent":{"thread_spawn":{"parent_thread_id":"r1"}}}`
	texts := []string{
		child(`{"id":"r2","forked_from_id":"r1","agent_role":"explorer",`+spawned+`}`,
			`=event_msg {"type":"user_message","message":"look around"}`, invokes("b", "shell", `{"command":["ls"]}`), counts(20)),
		child(`{"id":"r3",`+spawned+`}`, counts(30)),
		child(`{"id":"r4","forked_from_id":"r1"}`, `=event_msg {"type":"user_message","message":"try another way"}`),
		rollout(`{"id":"r5","parent_thread_id":"r1","source":{"subagent":{"other":"guardian"}}}`, work[0], counts(40)),
		rollout(`{"id":"r1"}`, work...),
	}
	expect(t, readAll(t, texts...).steps(), "# r1\ntyped | add tax\ncommand | make\ncommand | r2 | ls\n# r4\ntyped | try another way")
	b := newBench(t)
	for _, text := range texts {
		b.loadAll([2]string{"r.jsonl", text})
	}
	r, got := b.retro(always()), map[string][2]int{}
	for _, agent := range r.Agents {
		got[agent.Name] = [2]int{agent.Operations, agent.Turns}
	}
	expect(t, fmt.Sprint(r.Tasks.Total, got), "1 map[codex:[1 3] explorer:[1 1]]")
}

func TestTheEarliestRollouts(t *testing.T) {
	const text = `{"id":"r1","timestamp":"2025-08-20T13:20:47Z","instructions":null}
{"record_type":"state"}
{"type":"message","role":"user","content":[{"type":"input_text","text":"<environment_context>\nCurrent working directory: /src/shop\n</environment_context>"}]}
{"type":"message","role":"user","content":[{"type":"input_text","text":"add tax"}]}
{"type":"function_call","name":"shell","arguments":"{\"command\":[\"cat\",\"/src/shop/a b\"]}","call_id":"c1"}
{"type":"function_call_output","call_id":"c1","output":"{\"output\":\"no such file\",\"metadata\":{\"exit_code\":1}}"}`
	r := readAll(t, text)
	expect(t, r.steps(), "# r1\ntyped | add tax\ncommand | cat './a b' | error | no such file")
	origin := codexFormat().origin(&input{Reader: bufio.NewReader(strings.NewReader(text)), ctx: t.Context()})
	if len(r.events) != 1 || r.events[0].Outcome != "error" || len(r.warnings) > 0 || origin != "/src/shop" {
		t.Errorf("got %+v and %q from %q", r.events, r.warnings, origin)
	}
}
