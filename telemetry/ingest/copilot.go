package ingest

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"dissonance/telemetry"
	"dissonance/telemetry/internal/conversation"
)

const (
	// copilot is the agent, in a terminal or in an editor, as its commits name it too.
	copilot    = "copilot"
	copilotCLI = "copilot-cli"
)

func copilotFormat() format {
	return format{
		name: copilotCLI,
		recognises: func(h head) bool {
			return h.has("type", "data", "timestamp") && knownRows()[[2]string{copilotCLI, h.get("type").Str}] && !h.has("kind")
		},
		read: readCopilot,
		homes: func() []string {
			sessions := filepath.Join(expand(cmp.Or(os.Getenv("COPILOT_HOME"), inHome(".copilot"))), "session-state")
			return inEach(sessions, "events.jsonl")
		},
		origin: func(in *input) string {
			return in.first(func(line raw) string { return line.text("data.context.cwd", "data.cwd") })
		},
	}
}

// A copilotReader follows one session's events.
type copilotReader struct {
	dialogue
	// selected is the main agent's model, for the versions whose replies name none.
	selected string
	// scripted is set while no person can be typing, and unattended until a second message shows that one is.
	scripted, unattended bool
	heard                bool
	// calls is keyed by Copilot's own id. A person's own command is there as nil.
	calls     map[string]*copilotCall
	subagents map[string]*copilotSubagent
	// background has the commands that go on after their result, by the id of their shell.
	background map[string]*telemetry.Event
	usage      map[string]*copilotUsage
}

type copilotCall struct {
	*telemetry.Event
	does toolKind
	// shell is the one that it asks about or stops.
	shell string
}

type copilotSubagent struct{ role, model, said string }

// A copilotUsage is the tokens that one model's turns have been given so far, and the latest of them.
type copilotUsage struct {
	input, output int64
	latest        *telemetry.Event
}

func readCopilot(in *input) error {
	r := copilotReader{
		dialogue: newDialogue(in, copilot), calls: map[string]*copilotCall{}, subagents: map[string]*copilotSubagent{},
		background: map[string]*telemetry.Event{}, usage: map[string]*copilotUsage{},
	}
	err := in.values(r.readRow)
	r.emitTo(in)
	return err
}

func (r *copilotReader) readRow(value raw) error {
	row := gjson.ParseBytes(value)
	at, err := telemetry.ParseTime(row.Get("timestamp").Str)
	if err != nil {
		return errors.New("it has no readable timestamp")
	}
	kind, data := row.Get("type").Str, row.Get("data")
	r.in.countRow(kind)
	r.in.at(at)
	r.now.Time = at
	if r.now.Conversation == "" {
		r.now.Conversation = cmp.Or(short(data.Get("sessionId").Str), r.in.conversation, telemetry.Digest(row.Raw))
	}
	speaker := r.turnTo(firstOf(row, "agentId", "data.parentToolCallId").Str)
	switch kind {
	case "session.start", "session.resume":
		r.moveTo(data.Get("context"))
		r.selected = cmp.Or(short(data.Get("selectedModel").Str), r.selected)
	case "session.context_changed":
		r.moveTo(data)
	case "session.model_change":
		if speaker == nil {
			r.selected = short(data.Get("newModel").Str)
		}
	case "session.shutdown":
		r.readTotals(data.Get("modelMetrics"))
	case "system.message":
		r.readInstructions(data.Get("content").Str)
	case "user.message":
		r.readMessage(r.idOf(row, "id"), data)
	case "assistant.message":
		r.readReply(r.idOf(row, "data.messageId"), data, speaker)
	case "tool.user_requested":
		r.calls[short(data.Get("toolCallId").Str)] = nil
		r.in.hold(1)
	case "tool.execution_start":
		if _, asked := r.calls[data.Get("toolCallId").Str]; !asked {
			r.readCall(r.idOf(row, "id"), data.Get("toolName").Str, data)
		}
	case "subagent.started":
		started := &copilotSubagent{role: short(data.Get("agentName").Str), model: short(data.Get("model").Str)}
		r.subagents[short(data.Get("toolCallId").Str)], r.subagents[r.now.Subagent] = started, started
		r.in.hold(1)
	case "system.notification":
		if code := data.Get("kind.exitCode"); code.Exists() {
			r.endBackground(data.Get("kind.shellId").Str, code.Int(), "")
		}
	case "tool.execution_complete", "permission.completed", "subagent.completed":
		if call := r.calls[data.Get("toolCallId").Str]; call != nil {
			r.readEnd(kind, call, data)
		}
	}
	return nil
}

// idOf is the same for a row in every file that repeats it.
func (r *copilotReader) idOf(row gjson.Result, field string) string {
	if id := row.Get(field).Str; len(id) >= uniqueID {
		return "copilot:" + short(id)
	}
	return "copilot:" + telemetry.Digest(r.now.Conversation+row.Get("id").Str+row.Get("timestamp").Str)
}

// turnTo makes a subagent the one at work. With no id that is the main agent, and the result is nil.
func (r *copilotReader) turnTo(id string) *copilotSubagent {
	r.now.Subagent, r.role, r.model = short(id), "", namedModel(r.selected)
	if id == "" {
		return nil
	}
	if r.subagents[id] == nil {
		r.subagents[r.now.Subagent] = &copilotSubagent{}
		r.in.hold(1)
	}
	speaker := r.subagents[r.now.Subagent]
	r.role, r.model = speaker.role, speaker.model
	return speaker
}

// namedModel is a model's name, or nothing where the choice was left to Copilot.
func namedModel(name string) string {
	name = strings.TrimPrefix(name, "copilot/")
	if strings.EqualFold(name, "auto") {
		return ""
	}
	return name
}

func (r *copilotReader) moveTo(context gjson.Result) {
	if cwd := context.Get("cwd").Str; cwd != "" {
		r.now.Dir, r.now.Branch = short(cwd), short(context.Get("branch").Str)
	}
}

// readInstructions tells from the system's message whether a person is there. Only `copilot -p` says that none is.
// Under the SDK the agent is merely not told how to ask one, which a person can also turn off.
func (r *copilotReader) readInstructions(text string) {
	if opening, _, _ := strings.Cut(text, "\n"); r.now.Subagent == "" && strings.HasPrefix(opening, "You are") {
		r.scripted = strings.Contains(opening, "non-interactive mode")
		r.unattended = !r.heard && !strings.Contains(text, "ask_user")
	}
}

func (r *copilotReader) readMessage(id string, data gjson.Result) {
	source := data.Get("source").Str
	if r.now.Subagent != "" || source != "" && source != "user" || data.Get("isAutopilotContinuation").Bool() {
		return
	}
	if !r.scripted && !r.unattended {
		r.typed(id, data.Get("content").Str)
	}
	r.heard, r.unattended = true, false
}

func (r *copilotReader) readReply(id string, data gjson.Result, speaker *copilotSubagent) {
	r.model = cmp.Or(short(data.Get("model").Str), r.model)
	turn, text := r.event(id, telemetry.Turn), data.Get("content").Str
	if r.usage[r.model] == nil {
		r.usage[r.model] = &copilotUsage{}
	}
	used, output := r.usage[r.model], max(turn.OutputTokens, r.in.tokens(data.Get("outputTokens")))
	used.latest, used.output, turn.OutputTokens = turn, used.output+output-turn.OutputTokens, output
	r.scribe.Said(r.now, id, text)
	if speaker != nil && text != "" {
		r.in.hold(weight(min(len(text), maxReport)) - weight(len(speaker.said)))
		speaker.said = textStart(text)
	}
	each(data.Get("toolRequests"), func(request gjson.Result) { r.readCall(id, request.Get("name").Str, request) })
}

// maxReport is how much of a subagent's report is searched for its verdict.
const maxReport = 64 << 10

// readTotals gives each model's latest turn the tokens that no turn has had. The totals go on from one resumption to the next.
func (r *copilotReader) readTotals(models gjson.Result) {
	models.ForEach(func(model, totals gjson.Result) bool {
		if used := r.usage[model.Str]; used != nil {
			input := max(0, r.in.tokens(totals.Get("usage.inputTokens"))-used.input)
			output := max(0, r.in.tokens(totals.Get("usage.outputTokens"))-used.output)
			used.input, used.latest.InputTokens = used.input+input, used.latest.InputTokens+input
			used.output, used.latest.OutputTokens = used.output+output, used.latest.OutputTokens+output
		}
		return true
	})
}

func (r *copilotReader) readCall(reply, tool string, request gjson.Result) {
	own, args := short(request.Get("toolCallId").Str), request.Get("arguments")
	use := useOf(copilot, tool, args)
	r.calls[own] = &copilotCall{r.called(copilotCallID(own, reply), reply, use), use.does, short(firstOf(args, "shellId", "sessionId").Str)}
}

// copilotCallID names a call alike in the terminal and in the editor. An id that a model may give again is its reply's own.
func copilotCallID(id, reply string) string {
	if id, _, _ = strings.Cut(id, "__vscode-"); len(id) < uniqueID || strings.Contains(id, ":") {
		return reply + ":" + id
	}
	return "copilot:" + id
}

func (r *copilotReader) readEnd(kind string, call *copilotCall, data gjson.Result) {
	switch kind {
	case "permission.completed":
		if data.Get("result.kind").Str == "denied-interactively-by-user" {
			r.rejected(call.Event, data.Get("result.feedback").Str)
		}
	case "subagent.completed":
		if subagent := r.subagents[data.Get("toolCallId").Str]; subagent != nil {
			r.reported(call.Event, subagent.said)
			subagent.said = ""
		}
	default:
		r.readResult(call, data)
	}
}

func (r *copilotReader) readResult(call *copilotCall, data gjson.Result) {
	output, problem := data.Get("result.content").Str, firstOf(data, "error.message", "error").Str
	switch answer, answered := strings.CutPrefix(output, "User responded: "); {
	case data.Get("error.code").Str == "rejected" || strings.HasPrefix(problem, "The user rejected"):
		_, feedback, _ := strings.Cut(problem, "feedback: ")
		r.rejected(call.Event, feedback)
	case data.Get("success").Type == gjson.False:
		r.failed(call.Event, cmp.Or(problem, output))
	case call.does == runs || call.shell != "":
		r.readShell(call, output, data.Get("shellExecution.exitCode"))
	default:
		r.succeeded(call.Event)
		if answered && call.Subject == "ask_user" {
			r.hear(r.now, call.ID+":answer", answer)
		} else if call.does == delegates && !strings.HasPrefix(output, "Agent started in background") {
			r.reported(call.Event, output)
		}
	}
}

var (
	shellExit    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^<.*with exit code (-?\d+)>$`) })
	shellRunning = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^<command .*?with (?:shell|session)Id: ([^ >]+)`) })
)

// readShell takes the result of a command, or of a call that asks about one or stops it. The last line says how it stands.
func (r *copilotReader) readShell(call *copilotCall, output string, stated gjson.Result) {
	output = strings.TrimSpace(output)
	last := strings.LastIndexByte(output, '\n') + 1
	code, ended, note := stated.Int(), stated.Exists(), short(output[last:])
	if m := shellExit().FindStringSubmatch(note); m != nil {
		code, _ = strconv.ParseInt(m[1], 10, 64) // one that is out of range is still not zero
		output, ended = output[:last], true
	}
	switch running := shellRunning().FindStringSubmatch(note); {
	case call.does == runs && ended:
		r.exited(call.Event, code, output)
	case call.does == runs:
		succeed(call.Event)
		if running != nil {
			r.background[running[1]] = call.Event
		}
	case strings.HasPrefix(call.Subject, "stop_"):
		r.succeeded(call.Event)
		delete(r.background, call.shell)
	default:
		r.succeeded(call.Event)
		if ended {
			r.endBackground(call.shell, code, output)
		}
	}
}

// endBackground gives a background command's step its outcome. The call that started it did succeed.
func (r *copilotReader) endBackground(shell string, code int64, output string) {
	if call := r.background[shell]; call != nil && code == 0 {
		r.scribe.Ended(call.ID, conversation.OK, "")
	} else if call != nil {
		r.scribe.Ended(call.ID, conversation.Failed, exitNote(code)+output)
	}
}
