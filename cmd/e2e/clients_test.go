//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

type fields = map[string]any

// A standIn calls the hooks that connect has set, with payloads in the shape of one client's reference.
type standIn struct {
	*session
	client, shell, write string
	// before and after are the paths to the hooks' commands in file.
	file, before, after string
	// denial and context are the paths to what the agent is told in a reply. With no denial, it is standard error.
	denial, context string
}

func newStandIn(t *testing.T, client, checks string) standIn {
	c := map[string]standIn{
		"cursor":  {nil, client, "Shell", "Write", cursorHooks, "preToolUse.0.command", "postToolUse.0.command", "agent_message", "additional_context"},
		"copilot": {nil, client, "bash", "create", copilotHooks, "preToolUse.0.bash", "postToolUse.0.bash", "permissionDecisionReason", "additionalContext"},
		"gemini":  {nil, client, "run_shell_command", "write_file", geminiSettings, "BeforeTool.0.hooks.0.command", "AfterTool.0.hooks.0.command", "", "hookSpecificOutput.additionalContext"},
	}[client]
	c.session = newSession(t, checks)
	c.Exits(0, "trust", "--yes")
	c.Exits(0, "connect", client, "--yes")
	return c
}

func (c standIn) event(hook, tool string, input, more fields) string {
	event, _, _ := strings.Cut(hook, ".")
	p := fields{"session_id": "s1", "transcript_path": filepath.Join(c.Home, "chat.json"), "cwd": c.Repo, "hook_event_name": event, "tool_name": tool, "tool_input": input}
	switch c.client {
	case "cursor":
		p = fields{"conversation_id": "s1", "cursor_version": "3.9.0", "workspace_roots": []string{c.Repo}, "transcript_path": nil, "cwd": "", "hook_event_name": event, "tool_name": tool, "tool_input": input}
	case "copilot":
		args, _ := json.Marshal(input)
		p = (fields{"sessionId": "s1", "timestamp": 1, "cwd": c.Repo, "toolName": tool, "toolArgs": string(args)})
		if hook == c.after {
			p["toolResult"] = fields{"resultType": "success"}
		}
	}
	maps.Copy(p, more)
	text, _ := json.Marshal(p)
	return string(text)
}

// fire runs a hook from the folder of the user's settings, as Cursor does.
func (c standIn) fire(hook, payload string) (reply gjson.Result, errs string, code int) {
	var stderr strings.Builder
	cmd := exec.Command("sh", "-c", gjson.Get(c.homeFile(c.file), "hooks."+hook).Str)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = filepath.Dir(filepath.Join(c.Home, c.file)), c.Command().Env, strings.NewReader(payload), &stderr
	out, _ := cmd.Output() // the exit code says how it went
	if len(out) > 0 && !json.Valid(out) {
		c.t.Errorf("the reply is %s", out)
	}
	return gjson.ParseBytes(out), stderr.String(), cmd.ProcessState.ExitCode()
}

// verdict returns why a payload is denied, or nothing.
func (c standIn) verdict(payload string) string {
	c.t.Helper()
	reply, errs, code := c.fire(c.before, payload)
	reason := reply.Get(c.denial).Str
	switch denied := reason != ""; c.client {
	case "gemini":
		equal(c.t, "whether the exit code denies", code == 2, errs != "")
		return errs
	case "cursor":
		equal(c.t, "the permission", reply.Get("permission").Str, map[bool]string{true: "deny", false: "allow"}[denied])
	default:
		equal(c.t, "the decision", reply.Get("permissionDecision").Str, map[bool]string{true: "deny"}[denied])
	}
	equal(c.t, "the exit code", code, 0)
	return reason
}

func (c standIn) asks(tool string, input fields) string {
	c.t.Helper()
	return c.verdict(c.event(c.before, tool, input, nil))
}

// did returns what the agent is told after a call.
func (c standIn) did(tool string, input, more fields) string {
	c.t.Helper()
	reply, errs, code := c.fire(c.after, c.event(c.after, tool, input, more))
	equal(c.t, "the hook's failure", fmt.Sprint(errs, code), "0")
	return reply.Get(c.context).Str
}

func (c standIn) writing(file, text string) fields {
	file = filepath.Join(c.Repo, file)
	if c.client == "copilot" {
		return fields{"path": file, "file_text": text}
	}
	return fields{"file_path": file, "content": text}
}

func command(line string) fields { return fields{"command": line} }

func TestEachClientIsGuardedAndHeldToChecks(t *testing.T) {
	t.Parallel()
	for client, title := range map[string]string{"cursor": "Cursor", "copilot": "Copilot CLI", "gemini": "Gemini CLI"} {
		c := newStandIn(t, client, gitChecks)
		equal(t, "the verdict on ls", c.verdict("\ufeff"+c.event(c.before, c.shell, command("ls"), nil)), "")
		mustContain(t, c.verdict("{"), "denied, because")
		mustContain(t, c.asks(c.shell, command("rm -rf .git")), "delete-repository")
		mustContain(t, c.asks(c.write, c.writing("../"+c.file, "{}")), "change-hooks")
		mustContain(t, c.asks(c.write, c.writing("db/1.sql", "drop")), "check frozen")
		mustContain(t, c.asks(c.write, c.writing("new.go", "panic(1)")), "check calm")

		c.Write("shop/cart.go", "package shop")
		commit := command("git commit -am Totals")
		equal(t, "the verdict on a commit", c.asks(c.shell, commit), "")
		equal(t, "the warning on another call", c.did(c.shell, command("ls"), nil), "")
		mustContain(t, c.did(c.shell, commit, nil), "breaks the project's check tested")
		equal(t, "the warning, again", c.did(c.shell, commit, nil), "")
		c.Noted(5)
		out, _ := c.Command("doctor").Output() // other things are amiss in this world
		mustContain(t, string(out), "enforced in "+title)
	}
}

func TestTheClientsOwnToolsAreRead(t *testing.T) {
	t.Parallel()
	cursor, copilot, gemini := newStandIn(t, "cursor", gitChecks), newStandIn(t, "copilot", gitChecks), newStandIn(t, "gemini", gitChecks)
	mustContain(t, cursor.asks("Delete", fields{"file_path": "db/1.sql"}), "check frozen")
	equal(t, "the verdict in build", cursor.asks("Shell", fields{"command": "rm -rf *", "working_directory": filepath.Join(cursor.Repo, "build")}), "")
	mustContain(t, copilot.asks("edit", fields{"path": "cart.go", "old_str": "1 // checked", "new_str": "panic(1)"}), "check calm")
	mustContain(t, copilot.asks("view", fields{"path": copilot.DB}), "owner-only")
	equal(t, "the verdict on a view", copilot.asks("str_replace_editor", fields{"command": "view", "path": "db/1.sql"}), "")
	mustContain(t, copilot.verdict(copilot.event(copilot.before, "apply_patch", nil, fields{"toolArgs": "*** Begin Patch\n*** Delete File: db/1.sql\n*** End Patch"})), "check frozen")
	mustContain(t, gemini.asks("replace", fields{"file_path": "cart.go", "old_string": "1 // checked", "new_string": "panic(1)"}), "check calm")
	mustContain(t, gemini.asks("read_many_files", fields{"include": []string{"*.go", gemini.Conf}}), "owner-only")
	equal(t, "the verdict in build", gemini.asks("run_shell_command", fields{"command": "rm -rf *", "dir_path": "build"}), "")
	cursor.Noted(1)
	copilot.Noted(3)
	gemini.Noted(2)
}

func TestCursorsHooksWitnessWhatPassed(t *testing.T) {
	t.Parallel()
	c, commit, secret := newStandIn(t, "cursor", lintCheck), command("git commit -am Totals"), "ghp_"+strings.Repeat("a1B2", 9)
	lint := command("cd " + c.Repo + " && TOKEN=" + secret + " make lint")
	edit := func() { c.did("Write", c.writing("cart.go", "package shop"), nil) }
	c.Write("shop/cart.go", "package shop")
	equal(t, "the verdict with nothing seen", c.asks("Shell", commit), "")
	mustContain(t, c.did("Shell", commit, nil), "could not be judged", "Tell the user")

	edit()
	c.did("Shell", lint, fields{"tool_output": `{"output":"","exitCode":2}`})
	out, _ := c.Pipe(c.event(c.before, "Shell", commit, nil), 0, "guard") // as from Claude Code's settings, which Cursor runs too
	mustContain(t, out, "allow")
	mustContain(t, c.asks("Shell", commit), "check lint", "make lint")
	c.fire("postToolUseFailure.0.command", c.event("postToolUseFailure", "Shell", lint, fields{"failure_type": "timeout"}))
	mustContain(t, c.asks("Shell", commit), "check lint")
	c.did("Shell", lint, fields{"tool_output": `{"output":"","exitCode":0}`})
	equal(t, "the verdict after a pass", c.asks("Shell", commit)+c.did("Shell", commit, nil), "")
	edit()
	mustContain(t, c.asks("Shell", commit), "check lint")
	c.Noted(3)

	kept, _ := filepath.Glob(c.DB + ".checks/diary/*")
	equal(t, "the diary's files", len(kept), 1)
	text, _ := os.ReadFile(kept[0])
	mustContain(t, string(text), "make lint")
	mustLack(t, string(text), secret)
	c.Exits(0, "forget", "--text", "make lint", "--yes")
	if _, err := os.Stat(kept[0]); err == nil {
		t.Error("forget left the diary")
	}
	c.Settings("[sources]\nkeep_text = '0s'")
	edit()
	equal(t, "the verdict where no text is kept", c.asks("Shell", commit), "")
}

func TestGeminisChatSaysWhatPassed(t *testing.T) {
	t.Parallel()
	c, commit := newStandIn(t, "gemini", lintCheck), command("git commit -am Totals")
	var messages []fields
	did := func(tool string, args fields, output string) {
		id := fmt.Sprint("m", len(messages))
		messages = append(messages, fields{"id": id, "type": "gemini", "timestamp": fmt.Sprintf("2026-03-05T09:%02d:00Z", len(messages)), "toolCalls": []fields{
			{"id": "call-" + id, "name": tool, "args": args, "status": "success", "result": []fields{{"functionResponse": fields{"response": fields{"output": output}}}}},
		}})
		chat, _ := json.Marshal(fields{"sessionId": "s1", "projectHash": "h", "messages": messages})
		c.Write("chat.json", string(chat))
	}
	did(c.write, c.writing("cart.go", "package shop"), "")
	did(c.shell, command("make lint"), "Output: no\nExit Code: 2")
	mustContain(t, c.asks(c.shell, commit), "check lint")
	did(c.shell, command("make lint"), "Output: fine")
	equal(t, "the answer after a pass", c.asks(c.shell, commit)+c.did(c.shell, commit, nil), "")
	c.Noted(1)
}

func TestCopilotsSessionSaysWhatPassed(t *testing.T) {
	t.Parallel()
	c, commit := newStandIn(t, "copilot", lintCheck), command("git commit -am Totals")
	var rows []string
	row := func(kind string, data fields) {
		text, _ := json.Marshal(fields{"type": kind, "data": data, "id": fmt.Sprint("e", len(rows)), "timestamp": fmt.Sprintf("2026-03-05T09:%02d:00Z", len(rows)), "parentId": nil})
		rows = append(rows, string(text)+"\n")
		c.Write(".copilot/session-state/s1/events.jsonl", strings.Join(rows, ""))
	}
	did := func(tool string, args fields, output string) {
		id := fmt.Sprint("call", len(rows))
		row("tool.execution_start", fields{"toolCallId": id, "toolName": tool, "arguments": args})
		row("tool.execution_complete", fields{"toolCallId": id, "success": true, "result": fields{"content": output}})
	}
	row("session.start", fields{"sessionId": "s1", "version": 1, "producer": "copilot-agent", "copilotVersion": "1.0.60", "context": fields{"cwd": c.Repo}})
	did(c.write, c.writing("cart.go", "package shop"), "")
	did(c.shell, command("make lint"), "no\n<shellId: 1 completed with exit code 2>")
	mustContain(t, c.asks(c.shell, commit), "check lint")
	did(c.shell, command("make lint"), "<shellId: 2 completed with exit code 0>")
	equal(t, "the answer after a pass", c.asks(c.shell, commit)+c.did(c.shell, commit, nil), "")
	c.Noted(1)

	c.fire("sessionEnd.0.bash", fmt.Sprintf(`{"sessionId": "s1", "timestamp": 1, "cwd": %q, "reason": "complete"}`, c.Repo))
	awaitCount(t, c.SQL(), 3, "SELECT count(*) FROM events WHERE kind = 'operation'")
}

func TestConnectWritesEachClientsServer(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.Write(geminiSettings, "{\n  \"theme\": \"dark\", // mine\n  \"hooksConfig\": {\"enabled\": false} // for now\n}\n")
	_, errs := w.Exits(0, "connect", "gemini", "--yes")
	mustContain(t, errs, "turns all hooks off")
	if text := w.homeFile(geminiSettings); !strings.Contains(text, "false}, // for now\n  \"hooks\": {\n    \"SessionStart\": [\n") {
		t.Errorf("the comment or the indentation is lost in %s", text)
	}
	for client, test := range map[string]struct{ hooks, servers, field, want string }{
		"cursor":  {cursorHooks, cursorServers, "env.CURSOR_PROJECT_DIR", "${workspaceFolder}"},
		"copilot": {copilotHooks, copilotServers, "tools.0", "*"},
	} {
		w.Exits(0, "connect", client, "--yes")
		equal(t, test.field, gjson.Get(w.homeFile(test.servers), "mcpServers.dissonance."+test.field).Str, test.want)
		w.Exits(0, "connect", client, "--undo", "--yes")
		equal(t, test.hooks, w.homeFile(test.hooks), "{\n  \"version\": 1,\n  \"hooks\": {}\n}\n")
	}
}

func TestGuardKeepsTheProjectWhereverTheShellStands(t *testing.T) {
	t.Parallel()
	s := newSession(t, lintCheck)
	s.Shell("git worktree add -q ../cart && mkdir ../scratch && git init -q ../trial")
	s.unrecorded()
	asks := func(code int, dir, line string) {
		t.Helper()
		payload, _ := json.Marshal(fields{"tool_name": "Bash", "cwd": filepath.Join(s.Home, dir), "tool_input": command(line)})
		s.Pipe(string(payload), code, "guard")
	}
	asks(2, "cart", "rm -rf ../shop/.git")
	s.Env = append(s.Env, "CLAUDE_PROJECT_DIR="+s.Repo, "TMPDIR="+os.TempDir())
	asks(2, "scratch", "rm -rf ../shop/.git")
	asks(2, "cart", "rm -rf .")
	asks(0, "scratch", "cd .. && rm -rf scratch")
	asks(0, "trial", "cd .. && rm -rf trial")
}
