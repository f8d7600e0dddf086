package ingest

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"dissonance/telemetry"
	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/scribe"
)

// codexCalls is what later rows need to know of a rollout's calls.
type codexCalls struct {
	reply string // names the model's current reply, by its first call
	// open is the latest command or patch, until its output comes.
	open *telemetry.Event
	// script is the latest call of the tool exec, whose script runs the other tools. What they do is reported apart.
	script *codexScript
	// running has the commands that outlast their call, by their session, and polls the session that a call asks about.
	running map[string]*codexProcess
	polls   map[*telemetry.Event]string
}

type codexScript struct {
	call   *telemetry.Event
	source string
	steps  int
}

type codexProcess struct{ step, printed string }

func newCodexCalls() codexCalls {
	return codexCalls{running: map[string]*codexProcess{}, polls: map[*telemetry.Event]string{}}
}

// nextStep is the id for one more thing that the script did.
func (s *codexScript) nextStep() string {
	s.steps++
	if s.steps == 1 {
		return s.call.ID
	}
	return s.call.ID + "#" + strconv.Itoa(s.steps)
}

// callID is a call's id. Local models number their calls from one, so a short id is made particular to its conversation.
func (r *codexReader) callID(body raw) string {
	id := body.text("call_id", "id")
	if len(id) >= uniqueID {
		return id
	}
	return r.idOf(cmp.Or(id, string(body)))
}

func (r *codexReader) readItem(kind string, body raw) {
	switch kind {
	case "function_call", "custom_tool_call", "local_shell_call", "web_search_call", "tool_search_call":
		e := r.event(r.callID(body), telemetry.Operation)
		e.Subject = cmp.Or(body.text("name"), strings.TrimSuffix(kind, "_call"))
		call := r.add(e)
		r.calls.reply = cmp.Or(r.calls.reply, e.ID)
		if kind == "web_search_call" && body.text("status") == "completed" {
			succeed(call)
		}
		r.batches[call] = r.calls.reply
		r.readCall(call, body)
	case "function_call_output", "custom_tool_call_output", "tool_search_output":
		r.calls.reply, r.calls.open = "", nil
		r.readOutput(r.call(r.callID(body), r.now), parseCodexOutput(gjson.GetBytes(body, "output")))
	case "message":
		if body.text("role") != "assistant" {
			return
		}
		if r.scribe != nil && !r.own.helper {
			text := proseOf(gjson.GetBytes(body, "content"))
			r.scribe.Said(r.now, r.messageID("reply:"+text), text)
		}
	}
	if r.replay != nil {
		r.replay.words = ""
	}
}

func (r *codexReader) readCall(call *telemetry.Event, body raw) {
	input := body.text("arguments", "input")
	arguments := gjson.Parse(cmp.Or(input, gjson.GetBytes(body, "action").Raw))
	switch call.Subject {
	case "shell", "local_shell", "shell_command", "exec_command", "container.exec":
		r.calls.open = call
		r.noteCommand(call.ID, call.Subject, firstOf(arguments, "workdir", "working_directory").Str, commandOf(firstOf(arguments, "cmd", "command")))
	case "apply_patch":
		r.calls.open = call
		if strings.HasPrefix(input, "{") {
			input = arguments.Get("input").Str
		}
		r.scribe.Edited(r.now, call.ID, call.Subject, patchedPaths(input)...)
	case "exec":
		r.calls.script = &codexScript{call: call, source: input}
	case "write_stdin":
		r.calls.polls[call] = arguments.Get("session_id").Raw
	case "read_file", "list_dir", "grep_files", "view_image":
		r.scribe.Read(r.now, call.ID, call.Subject, firstOf(arguments, "file_path", "dir_path", "path").Str)
	case "spawn_agent":
		call.Delegate = arguments.Get("agent_type").Str
		fallthrough
	default:
		r.scribe.Called(r.now, call.ID, call.Subject, "")
	}
}

func commandOf(command gjson.Result) string {
	if command.IsArray() {
		return scribe.Shell(textsOf(command))
	}
	return command.Str
}

// noteCommand takes a command's step. A patch that is applied through the shell is an edit.
func (r *codexReader) noteCommand(id, tool, dir, command string) {
	now := r.now
	now.Dir = scribe.Resolve(now.Dir, dir)
	before, _, patches := strings.Cut(command, "apply_patch ")
	if folder, moved := strings.CutPrefix(strings.TrimSuffix(before, " && "), "cd "); patches && (before == "" || moved && !strings.ContainsAny(folder, "&;\n")) {
		now.Dir = scribe.Resolve(now.Dir, strings.Trim(folder, `"'`))
		r.scribe.Edited(now, id, "apply_patch", patchedPaths(command)...)
		return
	}
	r.scribe.Ran(now, id, tool, command)
}

func patchedPaths(patch string) (paths []string) {
	for line := range strings.Lines(patch) {
		for _, header := range [...]string{"*** Update File: ", "*** Add File: ", "*** Delete File: ", "*** Move to: "} {
			if path, found := strings.CutPrefix(line, header); found {
				paths = append(paths, strings.Clone(strings.TrimSpace(path)))
			}
		}
	}
	return paths
}

// A codexOutput is what a call returned. Its outcome is empty if the call was aborted.
type codexOutput struct {
	outcome conversation.Outcome
	printed string
	// session names the process, if it is still running.
	session string
	// unstarted is set for a command that could not be run at all.
	unstarted bool
}

var (
	exitHeader = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^(?:Process exited with code|Exit code:) -?[1-9]`)
	})
	scriptedCall = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`tools\.(?:exec_command|shell_command)\(\{\s*"?(?:cmd|command)"?:\s*("(?:[^"\\]|\\.)*")(?:,\s*"?workdir"?:\s*("(?:[^"\\]|\\.)*"))?`)
	})
)

func parseCodexOutput(output gjson.Result) codexOutput {
	if output.IsObject() {
		output = output.Get("content")
	}
	text, exit := proseOf(output), int64(0)
	if strings.HasPrefix(text, `{"output"`) || strings.HasPrefix(text, `{"metadata"`) {
		text, exit = gjson.Get(text, "output").Str, gjson.Get(text, "metadata.exit_code").Int()
		if exit == 0 {
			return codexOutput{outcome: conversation.OK} // whatever the command printed
		}
	}
	// What a command printed follows the header, and may quote any of these phrases.
	heading, printed, headed := strings.Cut(text, "\nOutput:\n")
	if !headed {
		printed = text
	}
	heading = heading[:min(len(heading), 16<<10)]
	firstLine, _, _ := strings.Cut(heading[:min(len(heading), 220)], "\n")
	out := codexOutput{outcome: conversation.OK, printed: strings.TrimPrefix(strings.TrimSpace(printed), "Script error:")}
	switch {
	case strings.Contains(firstLine, "rejected by user"):
		out.outcome = conversation.Rejected
	case strings.HasPrefix(heading, "aborted") || strings.HasPrefix(heading, "Wall time") && strings.Contains(heading, "\naborted"):
		out.outcome = ""
	case exit != 0 || startsWithAny(heading, "failed in sandbox", "execution error", "Script failed", "apply_patch verification failed") ||
		strings.Contains(heading, "xit") && exitHeader().MatchString(heading):
		out.outcome = conversation.Failed
	case headed:
		_, rest, _ := strings.Cut(heading, "Process running with session ID ")
		out.session, _, _ = strings.Cut(rest, "\n")
	default:
		out.unstarted = startsWithAny(heading, "exec_command failed", "failed to parse function arguments", "approval policy is", "write_stdin failed")
	}
	return out
}

func startsWithAny(text string, openings ...string) bool {
	for _, opening := range openings {
		if strings.HasPrefix(text, opening) {
			return true
		}
	}
	return false
}

func (r *codexReader) readOutput(call *telemetry.Event, out codexOutput) {
	r.settle(call, out)
	if script := r.calls.script; script != nil && script.call == call {
		r.endScript(script, out)
		return
	}
	process := &codexProcess{step: call.ID}
	if session, polled := r.calls.polls[call]; polled {
		process = r.calls.running[session]
		if process == nil || out.unstarted {
			return
		}
		delete(r.calls.running, session)
	}
	const longest = 64 << 10
	switch printed := process.printed + out.printed; {
	case out.session != "":
		process.printed = strings.Clone(printed[max(0, len(printed)-longest):]) + "\n"
		r.calls.running[out.session] = process
	case out.unstarted:
		r.scribe.Ended(process.step, conversation.Failed, printed)
	case out.outcome != "":
		r.scribe.Ended(process.step, out.outcome, printed)
	}
}

// settle gives a call's event its outcome.
func (r *codexReader) settle(call *telemetry.Event, out codexOutput) {
	switch out.outcome {
	case conversation.OK:
		succeed(call)
	case conversation.Failed:
		fail(call, cmp.Or(out.printed, "exit code"))
	case conversation.Rejected:
		r.reject(call, "")
	}
}

// endScript takes the steps that were not reported apart. Without items, a script's commands are known only
// from its source, and its success says nothing of theirs.
func (r *codexReader) endScript(script *codexScript, out codexOutput) {
	if !r.own.paginated && r.scribe != nil && script.source != "" {
		for _, m := range scriptedCall().FindAllStringSubmatch(script.source, maxHeld+1) {
			r.noteCommand(script.nextStep(), "exec_command", gjson.Parse(m[2]).Str, gjson.Parse(m[1]).Str)
		}
	}
	if out.outcome == conversation.Failed || out.outcome == conversation.Rejected {
		step := script.nextStep()
		r.scribe.Called(r.now, step, script.call.Subject, "")
		r.scribe.Ended(step, out.outcome, out.printed)
	}
}

// readEnd takes the report on a command, patch or other tool. It counts against the call or the script that ran it.
func (r *codexReader) readEnd(kind string, body raw) {
	report := gjson.ParseBytes(body)
	if source := report.Get("source").Str; source == "user_shell" || source == "unified_exec_interaction" && kind == "CommandExecution" {
		return
	}
	out := codexOutput{outcome: conversation.OK}
	switch status := report.Get("status").Str; {
	case status == "declined":
		out.outcome = conversation.Rejected
	case status == "failed" || report.Get("exit_code").Int() != 0 || report.Get("success").Type == gjson.False:
		out.outcome, out.printed = conversation.Failed, firstOf(report, "stderr", "aggregated_output", "stdout", "error.message").Str
	case status == "in_progress":
		return
	}
	id, item := r.callID(body), !strings.HasSuffix(kind, "_end")
	call, steps := r.byID[id], []string{id}
	switch script := r.calls.script; {
	case call != nil:
	case item && r.calls.open != nil && kind != "McpToolCall":
		call, steps = r.calls.open, []string{r.calls.open.ID}
	case script != nil:
		call, steps = script.call, r.noteReported(kind, report, script.nextStep)
		if kind != "patch_apply_end" {
			script.source = "" // its commands are reported
		}
	case item:
		e := r.event(id, telemetry.Operation)
		e.Subject = reportedTool(kind, report)
		call = r.add(e)
		steps = r.noteReported(kind, report, (&codexScript{call: call}).nextStep)
		r.settle(call, out)
	case out.outcome != conversation.OK:
		call = r.call(id, r.now)
	}
	if out.outcome != conversation.OK {
		r.settle(call, out)
	}
	for _, step := range steps {
		r.scribe.Ended(step, out.outcome, cmp.Or(report.Get("aggregated_output").Str, out.printed))
	}
}

func reportedTool(kind string, report gjson.Result) string {
	switch kind {
	case "FileChange", "patch_apply_end":
		return "apply_patch"
	case "McpToolCall":
		return report.Get("tool").Str
	}
	return "exec_command"
}

// noteReported takes the steps of a report that has no call of its own, and returns their ids.
func (r *codexReader) noteReported(kind string, report gjson.Result, nextStep func() string) (steps []string) {
	next := func() string {
		steps = append(steps, nextStep())
		return steps[len(steps)-1]
	}
	switch tool := reportedTool(kind, report); tool {
	case "exec_command":
		r.noteCommand(next(), tool, strings.Clone(report.Get("cwd").Str), commandOf(report.Get("command")))
	case "apply_patch":
		report.Get("changes").ForEach(func(path, change gjson.Result) bool {
			for _, path := range []string{cmp.Or(path.Str, change.Get("path").Str), change.Get("move_path").Str} {
				if path != "" {
					r.scribe.Edited(r.now, next(), tool, strings.Clone(path))
				}
			}
			return true
		})
	default:
		r.scribe.Called(r.now, next(), strings.Clone(tool), "")
	}
	return steps
}
