package ingest

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"dissonance/telemetry"
	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/scribe"
)

const geminiCLI = "gemini-cli"

func geminiFormat() format {
	return format{
		name:       geminiCLI,
		recognises: func(h head) bool { return h.has("sessionid", "projecthash") || h.has("sessionid", "messages") },
		read:       readGemini,
		homes: func() []string {
			return []string{filepath.Join(expand(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), inHome())), ".gemini", "tmp")}
		},
		origin: geminiOrigin,
	}
}

// geminiOrigin reads the folder named beside a project's chats. Older versions keep only the hash of its path.
func geminiOrigin(in *input) string {
	if root := geminiFolder(in.path); root != "" || !strings.Contains(filepath.ToSlash(in.path), "/chats/") {
		return root
	}
	start, _ := in.Peek(in.Size()) // what cannot be read names no folder
	return hashedPrefix + gjson.GetBytes(start, "projectHash").Str
}

// geminiFolder is the project that is named beside a chat's folder.
func geminiFolder(path string) string {
	separator := string(filepath.Separator)
	at := strings.LastIndex(path, separator+"chats"+separator)
	if at < 0 {
		return ""
	}
	return pointer(filepath.Join(path[:at], ".project_root"), "")
}

// A geminiReader follows one chat.
type geminiReader struct {
	transcript
	in   *input
	now  scribe.Moment
	task string
}

func readGemini(in *input) error {
	r := geminiReader{transcript: newTranscript(in), in: in}
	hash := ""
	var order []string
	latest := map[string]gjson.Result{} // the last write of a message wins
	err := in.values(func(value raw) error {
		line := gjson.ParseBytes(value)
		if id := line.Get("sessionId").Str; id != "" {
			r.begin(strings.Clone(id), line.Get("kind").Str == "subagent", in.path)
			hash = cmp.Or(line.Get("projectHash").Str, hash)
		}
		messages := firstOf(line, "messages", "$set.messages").Array()
		if line.Get("type").Exists() {
			messages = append(messages, line)
		} else {
			in.count(line.Get("sessionId").Exists() || line.Get("$set").Exists() || line.Get("$rewindTo").Exists(), "")
		}
		var problem error
		for _, message := range messages {
			id, kind := cmp.Or(message.Get("id").Str, telemetry.Digest(message.Raw)), message.Get("type").Str
			at, err := telemetry.ParseTime(message.Get("timestamp").Str)
			if err != nil {
				problem = errors.New("a message has no readable timestamp")
				continue
			}
			in.countRow(kind)
			in.hold(weight(len(message.Raw)) - weight(len(latest[id].Raw))) // what it has grown by
			in.at(at)
			if !latest[id].Exists() {
				order = append(order, id)
				in.hold(1)
			}
			latest[id] = message
		}
		return problem
	})
	if errors.Is(err, errTooMany) {
		return err
	}
	if r.scribe != nil {
		r.now.Dir = geminiRoot(hash, latest)
		if r.now.Dir == "" && in.onDisk {
			r.now.Dir = geminiFolder(in.path)
		}
		r.now.Dir = cmp.Or(r.now.Dir, in.root)
	}
	for _, id := range order {
		r.readMessage(id, latest[id])
	}
	r.emitTo(in)
	return err
}

// geminiRoot is the folder that a chat ran in, which it names only by a hash, if a path that it touched lies there.
func geminiRoot(hash string, messages map[string]gjson.Result) string {
	for _, message := range messages {
		for _, tool := range message.Get("toolCalls").Array() {
			for dir := geminiPath(tool.Get("args")); dir != ""; dir = dir[:max(0, strings.LastIndexAny(dir, `/\`))] {
				if hashedOrigin(dir) == hashedPrefix+hash {
					return dir
				}
			}
		}
	}
	return ""
}

func geminiPath(args gjson.Result) string {
	return firstOf(args, "file_path", "absolute_path", "dir_path", "path", "directory").Str
}

// begin takes a chat's id. A subagent's chat is saved in a folder that is named for its parent's.
func (r *geminiReader) begin(id string, subagent bool, path string) {
	r.task, r.now.Conversation = taskOf("", id), id
	if folder := filepath.Dir(path); subagent {
		r.now.Subagent = id
		if filepath.Base(filepath.Dir(folder)) == "chats" {
			r.now.Conversation = filepath.Base(folder)
		}
	}
}

func (r *geminiReader) readMessage(id string, message gjson.Result) {
	r.now.Time, _ = telemetry.ParseTime(message.Get("timestamp").Str) // it was checked when it was read
	id = "gemini:" + r.task + ":" + id
	switch kind := message.Get("type").Str; {
	case kind == "user" && r.now.Subagent == "":
		r.hear(r.now, id, scribe.OwnWords(proseOf(firstOf(message, "displayContent", "content"))))
	case kind == "gemini":
		turn, used := r.event(id, telemetry.Turn, message), message.Get("tokens")
		turn.InputTokens, turn.OutputTokens = r.in.tokens(used.Get("input")), r.in.tokens(used.Get("output"), used.Get("thoughts"))
		r.add(turn)
		r.scribe.Said(r.now, id, proseOf(message.Get("content")))
		for _, tool := range message.Get("toolCalls").Array() {
			e := r.event("gemini:"+r.task+":"+cmp.Or(tool.Get("id").Str, telemetry.Digest(tool.Raw)), telemetry.Operation, message)
			e.Subject = tool.Get("name").Str
			if e.Subject == "activate_skill" || strings.HasSuffix(e.Subject, "_agent") {
				e.Delegate = firstOf(tool, "args.agent_name", "args.name").Str
			}
			call := r.add(e)
			r.batches[call] = id
			r.noteCall(call, tool.Get("args"))
			r.readResult(call, tool)
		}
	}
}

func (r *geminiReader) event(id string, kind telemetry.Kind, message gjson.Result) telemetry.Event {
	return telemetry.Event{
		ID: id, Kind: kind, Time: r.now.Time, Agent: geminiCLI, Model: message.Get("model").Str, Task: r.task, Conversation: r.now.Conversation,
	}
}

const geminiShell = "run_shell_command"

func (r *geminiReader) noteCall(call *telemetry.Event, args gjson.Result) {
	path := geminiPath(args)
	switch call.Subject {
	case geminiShell:
		now := r.now
		now.Dir = scribe.Resolve(now.Dir, path)
		r.scribe.Ran(now, call.ID, call.Subject, args.Get("command").Str)
	case "read_file", "list_directory", "glob", "grep_search", "search_file_content":
		r.scribe.Read(r.now, call.ID, call.Subject, path)
	case "read_many_files":
		r.scribe.Read(r.now, call.ID, call.Subject, textsOf(firstOf(args, "paths", "include"))...)
	case "replace", "write_file":
		r.scribe.Edited(r.now, call.ID, call.Subject, path)
	case "activate_skill":
		r.scribe.Called(r.now, call.ID, call.Subject, call.Delegate)
	default:
		r.scribe.Called(r.now, call.ID, call.Subject, "")
	}
}

func (r *geminiReader) readResult(call *telemetry.Event, tool gjson.Result) {
	response := tool.Get("result.0.functionResponse.response")
	switch tool.Get("status").Str {
	case "success":
		output := strings.TrimPrefix(response.Get("output").Str, "<untrusted_context>\n")
		if printed, failed := geminiExit(output); failed && call.Subject == geminiShell {
			r.failed(call, printed)
			break
		}
		succeed(call)
		if !startsWithAny(output, "Command moved to background", "Command is running in background", "Command was ") {
			r.scribe.Ended(call.ID, conversation.OK, "")
		}
	case "error":
		r.failed(call, cmp.Or(response.Get("error").Str, tool.Get("resultDisplay").Str))
	case "cancelled":
		r.reject(call, "")
		r.scribe.Ended(call.ID, conversation.Rejected, "")
	}
}

// geminiExit reads the fields that follow a shell command's output. What the command printed may quote them too.
func geminiExit(output string) (printed string, failed bool) {
	printed = strings.TrimSpace(strings.TrimSuffix(output, "</untrusted_context>"))
	code := ""
	for _, field := range [...]string{"Process Group PGID", "Background PIDs", "Signal", "Exit Code"} {
		end := strings.LastIndexByte(printed, '\n')
		if value, found := strings.CutPrefix(printed[end+1:], field+": "); found {
			printed = printed[:max(0, end)]
			if field == "Exit Code" {
				code = value
			}
		}
	}
	if n, err := strconv.Atoi(code); err != nil || n == 0 {
		return "", false
	}
	if _, after, found := strings.Cut("\n"+printed, "\nOutput: "); found {
		printed = after
	}
	return "Exit code " + code + "\n" + strings.TrimPrefix(strings.TrimSuffix(printed, "\nError: (none)"), "(empty)"), true
}
