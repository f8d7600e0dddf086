package ingest

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/scribe"
)

const (
	claudeCode    = "claude-code"
	sidecarSuffix = ".meta.json"
)

func claudeFormat() format {
	return format{
		name: claudeCode,
		recognises: func(h head) bool {
			return h.has("parentuuid") || h.has("leafuuid") || h.has("type", "snapshot") || h.has("agenttype") ||
				!h.has("kind") && !h.has("projecthash") && (h.has("type", "sessionid") || h.has("type", "message", "uuid"))
		},
		read: readClaude,
		homes: func() []string {
			dirs := cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), inHome(".claude")+","+inHome(".config", "claude"))
			var homes []string
			for dir := range strings.SplitSeq(dirs, ",") {
				homes = append(homes, filepath.Join(expand(strings.TrimSpace(dir)), "projects"))
			}
			return homes
		},
		origin: func(in *input) string { return in.first(func(line raw) string { return line.text("cwd") }) },
	}
}

// A claudeReader follows one transcript.
type claudeReader struct {
	transcript
	in    *input
	line  claudeLine
	now   scribe.Moment
	reply claudeReply
	queue claudeQueue
	// An inline subagent is known by its prompt, and its later lines by their parents.
	callByPrompt, callByLine map[string]*telemetry.Event
	subagents                map[string]bool
	// background has the calls that go on after their result, by the id of their task.
	background map[string]*telemetry.Event
	// polls has the task that each call for a task's output asks about.
	polls map[*telemetry.Event]string
	// named marks each Glob that names one path, and so fails if it finds nothing.
	named map[*telemetry.Event]bool
	// handedBack has the reports of the subagents in this file, by their ids.
	handedBack map[string]string
}

func readClaude(in *input) error {
	if strings.HasSuffix(in.path, sidecarSuffix) {
		return nil // it is read with its transcript
	}
	r := claudeReader{
		transcript: newTranscript(in), in: in, subagents: map[string]bool{}, handedBack: map[string]string{},
		callByPrompt: map[string]*telemetry.Event{}, callByLine: map[string]*telemetry.Event{},
		background: map[string]*telemetry.Event{}, polls: map[*telemetry.Event]string{}, named: map[*telemetry.Event]bool{},
	}
	var c cursor
	err := in.lines(func(text []byte) error {
		if err := r.line.parse(&c, text); err != nil {
			return err
		}
		r.now.Dir = cmp.Or(r.line.cwd.String(), r.now.Dir)
		if ownCall(r.now.Dir) {
			return errStop
		}
		return r.readLine()
	})
	if err != nil || ownCall(r.now.Dir) {
		in.events = nil
		return err
	}
	r.readSidecar()
	r.emitTo(in)
	return nil
}

func (r *claudeReader) readLine() error {
	if message := r.line.kind.is("user") || r.line.kind.is("assistant"); message {
		r.in.count(len(r.line.blocks) > 0, "message with no content")
	} else {
		r.in.countRow(r.line.kind.String())
	}
	if r.line.sidechain && r.line.agent == nil {
		r.followInline()
	}
	switch {
	case r.line.kind.is("assistant"):
		return r.whenPlaced(r.readReply)
	case r.line.kind.is("user"):
		return r.whenPlaced(r.readUser)
	case r.line.attachment.is("queued_command"):
		return r.whenPlaced(func() { r.readMessage(r.line.content.prose()) })
	case r.line.kind.is("queue-operation") && r.line.time != nil:
		return r.whenPlaced(r.readQueue)
	}
	return nil
}

// whenPlaced moves to the current line's moment, and then reads it.
func (r *claudeReader) whenPlaced(read func()) error {
	at, err := telemetry.ParseTime(r.line.time.String())
	if err != nil {
		return errors.New("it has no readable timestamp")
	}
	r.in.at(at)
	if r.line.operation == nil { // the queue's lines name no branch
		r.now.Branch = r.line.branch.String()
	}
	r.now.Conversation, r.now.Time, r.now.Subagent = r.line.conversation.String(), at, ""
	if r.line.sidechain {
		r.now.Subagent = cmp.Or(r.line.agent.String(), "subagent")
		if r.line.agent == nil && r.inlineCall() != nil {
			r.now.Subagent = r.inlineCall().ID
		}
	}
	read()
	return nil
}

func (r *claudeReader) followInline() {
	call := r.callByLine[r.line.parent.String()]
	if call == nil && r.line.kind.is("user") && len(r.line.blocks) > 0 {
		call = r.callByPrompt[r.line.blocks[0].content.String()]
	}
	r.callByLine[r.line.uuid.String()] = call
}

// inlineCall is the call that started the inline subagent of the current line, if it is known.
func (r *claudeReader) inlineCall() *telemetry.Event { return r.callByLine[r.line.uuid.String()] }

// event starts an event at the current line.
func (r *claudeReader) event(id string, kind telemetry.Kind) telemetry.Event {
	e := telemetry.Event{ID: id, Kind: kind, Time: r.now.Time, Agent: claudeCode, Task: taskOf(r.now.Branch, r.now.Conversation), Conversation: r.now.Conversation}
	if !r.line.model.is("<synthetic>") {
		e.Model = r.line.model.String()
	}
	switch {
	case !r.line.sidechain:
	case r.line.agent != nil:
		e.Agent = r.subagent(r.now.Subagent)
		r.subagents[e.Agent] = true
	case r.inlineCall() != nil:
		e.Agent = r.inlineCall().Delegate
	default:
		e.Agent = "subagent"
	}
	return e
}

// uniqueID is the length from which an id is taken to be the only one of its kind anywhere.
const uniqueID = 16

// subagent is the name that a subagent's events carry until its role is known. Short ids recur in other conversations.
func (r *claudeReader) subagent(id string) string {
	if len(id) < uniqueID && r.now.Conversation != "" {
		id += "@" + r.now.Conversation
	}
	return telemetry.SubagentPrefix + id
}

// A claudeReply is the model's reply that is being read, which may span several lines.
type claudeReply struct {
	id, message string
	input       int64
	// answered is set once a result or a message has followed it.
	answered bool
}

// replyID names the reply that the current line is part of. That is its message's id,
// except behind a relay that names no request and may give every message the same id.
func (r *claudeReader) replyID() string {
	message, last, input := r.line.message.String(), r.reply, r.line.used.input
	id := message
	switch short := len(message) < uniqueID; {
	case message == "":
		id = r.line.uuid.String()
	case r.line.request != nil || r.line.uuid == nil:
	case message == last.message && (!last.answered || !short && (input == last.input || input == 0 || last.input == 0)):
		id = last.id
	case short:
		id += ":" + r.line.uuid.String()
		r.retire(message)
	case message == last.message:
		id += ":" + r.line.uuid.String()
	}
	r.reply = claudeReply{id: id, message: message, input: input}
	return id
}

func (r *claudeReader) readReply() {
	if !r.line.sidechain {
		r.hearTaken()
	}
	reply := r.replyID()
	e := r.event(reply, telemetry.Turn)
	if e.Model != "" && reply != "" {
		r.addTurn(e, r.line.used)
		for i, used := range r.line.advisers {
			advice := e
			advice.ID, advice.Model = reply+":advisor:"+strconv.Itoa(i), used.model.String()
			r.addTurn(advice, used)
		}
	}
	for _, block := range r.line.blocks {
		switch {
		case block.kind.is("text") && r.scribe != nil && e.Model != "" && !r.line.sidechain:
			r.scribe.Said(r.now, r.lineID(), block.content.String())
		case block.kind.is("tool_use") && block.id.String() != "":
			e.ID, e.Kind, e.Subject = block.id.String(), telemetry.Operation, block.name.String()
			call := r.add(e)
			r.batches[call] = reply
			r.readCall(call, block.input)
		}
	}
}

func (r *claudeReader) addTurn(e telemetry.Event, used claudeUsage) {
	turn := r.add(e)
	turn.InputTokens, turn.OutputTokens = max(turn.InputTokens, used.input), max(turn.OutputTokens, used.output)
	if used.misread != nil {
		r.in.misread(string(used.misread))
	}
}

// lineID is the same for the current line in every file that repeats it.
func (r *claudeReader) lineID() string {
	if id := r.line.uuid.String(); len(id) >= uniqueID {
		return id
	}
	return telemetry.Digest(r.now.Conversation + string(r.line.kind) + string(r.line.uuid) + string(r.line.time))
}

func (r *claudeReader) readCall(call *telemetry.Event, input raw) {
	id, tool := call.ID, call.Subject
	switch tool {
	case "Task", "Agent":
		call.Delegate = cmp.Or(input.text("subagent_type"), "general-purpose")
		r.callByPrompt[input.text("prompt")] = call
	case "Skill", "SlashCommand":
		call.Delegate, _, _ = strings.Cut(input.text("skill", "command"), " ")
		r.scribe.Called(r.now, id, tool, call.Delegate)
	case "TaskOutput", "BashOutput":
		r.polls[call] = input.text("task_id", "bash_id")
	case handbackTool:
		r.handedBack[r.now.Subagent] = input.text("message")
	}
	if r.scribe == nil {
		return
	}
	switch tool {
	case "Bash", "PowerShell":
		r.scribe.Ran(r.now, id, tool, input.text("command"))
	case "Read", "NotebookRead", "Grep", "LS":
		r.scribe.Read(r.now, id, tool, input.text("file_path", "notebook_path", "path"))
	case "Glob":
		r.scribe.Read(r.now, id, tool, globbed(input))
		r.named[call] = !isPattern(input.text("pattern"))
	case "Edit", "MultiEdit", "Write", "NotebookEdit":
		r.scribe.Edited(r.now, id, tool, input.text("file_path", "notebook_path"))
	default:
		r.scribe.Called(r.now, id, tool, "")
	}
}

func isPattern(glob string) bool { return glob == "" || strings.ContainsAny(glob, "*?[{") }

// globbed is the folder that a Glob searches, or the one path that it names.
func globbed(input raw) string {
	if pattern := input.text("pattern"); !isPattern(pattern) {
		return scribe.Resolve(input.text("path"), pattern)
	}
	return input.text("path")
}

func (r *claudeReader) readUser() {
	r.reply.answered = true
	var texts []string
	for _, block := range r.line.blocks {
		switch {
		case block.kind.is("tool_result") && block.id.String() != "":
			r.readResult(block)
		case block.kind.is("text"):
			texts = append(texts, block.content.String())
		}
	}
	if len(texts) > 0 {
		r.readMessage(strings.Join(texts, "\n"))
	}
}

func (r *claudeReader) readResult(block claudeBlock) {
	call := r.call(block.id.String(), r.now)
	agent := r.line.resultAgent.String()
	if agent != "" && call.Delegate != "" {
		r.add(telemetry.Event{ID: r.subagent(agent), Kind: telemetry.Role, Time: r.now.Time}).Subject = call.Delegate
		r.background[agent] = call
	}
	if block.failed {
		r.readFailure(call, strings.TrimSpace(block.content.prose()))
		return
	}
	succeed(call)
	task, polled := r.polls[call]
	switch {
	case call.Subject == "Task" || call.Subject == "Agent":
		r.readReport(call, agent, block.content.prose())
	case r.line.resultTask != nil || block.content.startsWith(backgroundNote):
		named, _, _ := strings.Cut(strings.TrimPrefix(block.content.prose(), backgroundNote), ".")
		r.background[cmp.Or(r.line.resultTask.String(), named)] = call
		return
	case r.named[call] && block.content.startsWith("No files found"):
		r.scribe.Ended(call.ID, conversation.Failed, "No files found: the path does not exist")
	case polled:
		r.readPoll(task, block.content.prose())
	}
	r.scribe.Ended(call.ID, conversation.OK, "")
}

func (r *claudeReader) readFailure(call *telemetry.Event, text string) {
	switch {
	case strings.HasPrefix(text, "The user doesn't want to ") || strings.HasPrefix(text, "[Request interrupted by user"):
		_, reason, _ := strings.Cut(text, "reason for the rejection:")
		_, said, _ := strings.Cut(text, "the user said:")
		feedback, _, _ := strings.Cut(cmp.Or(reason, said), "\n\nNote: The user's next message")
		r.reject(call, feedback)
		r.scribe.Ended(call.ID, conversation.Rejected, "")
		if !r.line.headless() {
			person := r.now
			person.Subagent = ""
			// Calls that are rejected together each repeat the feedback.
			r.scribe.Typed(person, "feedback:"+telemetry.Digest(cmp.Or(r.batches[call], call.ID)+feedback), scribe.OwnWords(feedback))
		}
	case strings.HasPrefix(text, "<tool_use_error>Sibling tool call errored") || strings.HasPrefix(text, "<tool_use_error>Cancelled: parallel"):
		fail(call, text) // it never ran, so its step has no outcome
	default:
		r.failed(call, text)
	}
}

// readSidecar takes a subagent's role from the file beside its transcript, if there is one.
func (r *claudeReader) readSidecar() {
	if len(r.subagents) != 1 || !r.in.onDisk {
		return
	}
	text, _ := configs.ReadFile(strings.TrimSuffix(r.in.path, ".jsonl")+sidecarSuffix, maxNote)
	if role := gjson.GetBytes(text, "agentType").Str; role != "" {
		for agent := range r.subagents {
			r.add(telemetry.Event{ID: agent, Kind: telemetry.Role, Time: r.now.Time}).Agent = role
		}
	}
}
