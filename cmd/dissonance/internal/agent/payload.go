package agent

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"
)

const byteOrderMark = "\ufeff"

// A payload is what a client writes to a hook's standard input, under Claude Code's names.
type payload struct {
	Event string `json:"hook_event_name"`

	Session            string          `json:"session_id"`
	Call               string          `json:"tool_use_id"`
	Transcript         string          `json:"transcript_path"`
	SubagentTranscript string          `json:"agent_transcript_path"`
	Dir                string          `json:"cwd"`
	Tool               string          `json:"tool_name"`
	ToolInput          json.RawMessage `json:"tool_input"`

	cursorFields
	copilotFields
	client client
	// echo is set where Cursor runs a hook from Claude Code's settings as well as its own, which must not count a call twice.
	echo bool
}

type cursorFields struct {
	CursorVersion string          `json:"cursor_version"`
	Conversation  string          `json:"conversation_id"`
	Roots         []string        `json:"workspace_roots"`
	ToolOutput    json.RawMessage `json:"tool_output"`
	Failure       string          `json:"failure_type"`
}

// copilotFields name no event. Result, Source and Reason each come with only one.
type copilotFields struct {
	SessionID string          `json:"sessionId"`
	ToolName  string          `json:"toolName"`
	ToolArgs  json.RawMessage `json:"toolArgs"`
	Result    json.RawMessage `json:"toolResult"`
	Source    json.RawMessage `json:"source"`
	Reason    json.RawMessage `json:"reason"`
}

// readPayload returns at the end of the object, whether or not the stream is then closed.
// Unless the hook's command has named the client, the payload tells it.
func readPayload(in io.Reader, named string) (p payload, err error) {
	const longest, longestInput = 64 << 20, 8 << 20
	text := bufio.NewReader(io.LimitReader(in, longest))
	if first, _, err := text.ReadRune(); err == nil && string(first) != byteOrderMark {
		_ = text.UnreadRune() // it has just been read
	}
	if err = json.NewDecoder(text).Decode(&p); err != nil {
		err = fmt.Errorf("standard input is not a hook's JSON payload: %w", err)
	}
	var known bool
	if p.client, known = clientNamed(cmp.Or(named, p.sender())); !known {
		return payload{client: claudeClient()}, unknownClient(named)
	}
	p.Session, p.Tool = cmp.Or(p.Session, p.Conversation, p.SessionID), cmp.Or(p.Tool, p.ToolName)
	switch p.client.name {
	case cursor:
		p.echo = named == "" && p.client.connected()
	case copilot:
		p.fromCopilot()
	}
	if len(p.ToolInput) > longestInput {
		return p, fmt.Errorf("the tool's input is over the limit of %d MiB; send it in parts", longestInput>>20)
	}
	p.ToolInput = asObject(p.ToolInput)
	return p, err
}

// sender takes Codex for Claude Code, whose payloads and replies it shares.
func (p payload) sender() string {
	switch {
	case p.CursorVersion != "":
		return cursor
	case p.SessionID != "" && p.Event == "":
		return copilot
	case p.Event == "BeforeTool" || p.Event == "AfterTool":
		return "gemini"
	}
	return "claude"
}

func (p *payload) fromCopilot() {
	if p.ToolArgs != nil {
		p.ToolInput = p.ToolArgs
	}
	if filepath.IsLocal(p.SessionID) {
		p.Transcript = filepath.Join(filepath.Dir(p.client.servers), "session-state", p.SessionID, "events.jsonl")
	}
	switch events := p.client.events; {
	case p.Result != nil:
		p.Event = events.after
	case p.Source != nil:
		p.Event = events.start
	case p.Reason != nil:
		p.Event = events.end
	}
}

// asObject unwraps arguments that come as a string: of JSON, or of a patch.
func asObject(input json.RawMessage) json.RawMessage {
	switch text := gjson.ParseBytes(input); {
	case text.Type != gjson.String:
		return input
	case gjson.Parse(text.Str).IsObject():
		return json.RawMessage(text.Str)
	default:
		return json.RawMessage(`{"patch":` + text.Raw + "}")
	}
}

func (p payload) conversation() string { return cmp.Or(p.Session, p.Transcript) }

// homes are the folders that the agent was started in, as far as its client tells.
func (p payload) homes() []string {
	named := append([]string{os.Getenv("CURSOR_PROJECT_DIR"), os.Getenv("CLAUDE_PROJECT_DIR")}, p.Roots...)
	return slices.DeleteFunc(named, func(dir string) bool { return !isFolder(dir) })
}

func isFolder(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.IsDir()
}

// projectOf is the folder that was named, or else the one that the agent started in, or else the one that it is in.
func (paths Paths) projectOf(p payload) string {
	for _, dir := range append(p.homes(), p.Dir) {
		if paths.Project == "." && isFolder(dir) {
			return dir
		}
	}
	return paths.Project
}

// dirOf is the folder that a call works in. A command may be given one of its own.
func (paths Paths) dirOf(p payload) string {
	dir := cmp.Or(p.Dir, absolute(paths.projectOf(p)))
	if input, _ := p.input(); tools()[p.Tool] == runs { // input that cannot be read is denied elsewhere
		given := cmp.Or(input.Workdir, input.WorkingDirectory, input.Cwd, input.Folder)
		dir = filepath.Join(dir, given)
		if filepath.IsAbs(given) {
			return given
		}
	}
	return dir
}
