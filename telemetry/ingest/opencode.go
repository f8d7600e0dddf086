package ingest

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"dissonance/telemetry"
	"dissonance/telemetry/internal/scribe"
)

const openCode = "opencode"

// openCodeFormat reads what `opencode export` prints, which is also what Entire keeps, and finds the sessions in OpenCode's database.
func openCodeFormat() format {
	return format{
		name:       openCode,
		recognises: func(h head) bool { return h.has("info") && strings.HasPrefix(h.get("info.id").Str, "ses_") },
		read:       readOpenCodeExport,
		homes: func() []string {
			data := filepath.Join(expand(cmp.Or(os.Getenv("XDG_DATA_HOME"), inHome(".local", "share"))), "opencode")
			databases := namedIn(data, "opencode*.db") // each channel of releases has its own
			if name := os.Getenv("OPENCODE_DB"); filepath.IsAbs(name) {
				databases = append(databases, resolve(name))
			} else if name != "" {
				databases = append(databases, filepath.Join(data, name))
			}
			return databases
		},
		sessions: openCodeJobs,
	}
}

// An openCodeReader follows one session, in the shapes of either OpenCode 1 or 2.
type openCodeReader struct {
	dialogue
	// byHand is set after a person has run a command, which version 1 writes down as the agent's.
	byHand bool
}

// newOpenCodeReader takes a session's id, and that of the session whose subagent it is, if it is one.
func newOpenCodeReader(in *input, id, parent, dir string) *openCodeReader {
	r := &openCodeReader{dialogue: newDialogue(in, openCode)}
	r.now.Conversation, r.now.Dir = cmp.Or(parent, id), cmp.Or(dir, in.root)
	if parent != "" {
		r.now.Subagent = id
	}
	return r
}

func readOpenCodeExport(in *input) error {
	in.skipsLong = true
	return in.values(func(value raw) error {
		export := gjson.ParseBytes(value)
		info := export.Get("info")
		r := newOpenCodeReader(in, short(info.Get("id").Str), short(info.Get("parentID").Str), short(firstOf(info, "directory", "location.directory").Str))
		each(export.Get("messages"), func(message gjson.Result) {
			parts := firstOf(message, "parts", "content")
			if message.Get("info").Exists() {
				message = message.Get("info")
			}
			r.readMessage(firstOf(message, "role", "type").Str, message, func(visit func(gjson.Result)) { each(parts, visit) })
		})
		r.emitTo(in)
		return nil
	})
}

func (r *openCodeReader) readMessage(kind string, message gjson.Result, parts func(visit func(gjson.Result))) {
	at := timeOf(message.Get("time.created"))
	if at.IsZero() {
		r.in.skip([]byte(message.Raw), errors.New("a message has no readable time"))
		return
	}
	r.in.countRow(kind)
	r.in.at(at)
	r.now.Time, r.now.Dir = at, cmp.Or(short(firstOf(message, "path.cwd", "location.directory").Str), r.now.Dir)
	// A fork copies its parent's messages under new ids, and so may an upgrade. Both keep their times.
	id := "opencode:" + kind + ":" + message.Get("time.created").String() + r.now.Subagent
	switch {
	case kind == "user":
		r.readPrompt(id, message, parts)
	case kind == "assistant" && r.byHand:
		r.byHand = false
	case kind == "assistant":
		r.readReply(id, message, parts)
	}
}

func (r *openCodeReader) readPrompt(id string, message gjson.Result, parts func(func(gjson.Result))) {
	words := message.Get("text").Str
	r.byHand = false
	parts(func(part gjson.Result) {
		switch text := part.Get("text").Str; {
		case part.Get("type").Str != "text" || part.Get("ignored").Bool():
		case part.Get("synthetic").Bool():
			r.byHand = r.byHand || strings.HasPrefix(text, "The following tool was executed by the user")
		case len(words) < maxReport:
			words += "\n" + text
		}
	})
	r.typed(id, words)
}

func (r *openCodeReader) readReply(id string, message gjson.Result, parts func(func(gjson.Result))) {
	r.model, r.role = short(firstOf(message, "modelID", "model.id").Str), short(firstOf(message, "agent", "mode").Str)
	used, isSummary := message.Get("tokens"), message.Get("summary").Bool()
	var turn *telemetry.Event
	parts(func(part gjson.Result) {
		if turn == nil { // a request that failed has no parts, and is no reply
			turn = r.event(id, telemetry.Turn)
			turn.InputTokens = r.in.tokens(used.Get("input"), used.Get("cache.read"), used.Get("cache.write"))
			turn.OutputTokens = r.in.tokens(used.Get("output"), used.Get("reasoning"))
		}
		switch kind, state := part.Get("type").Str, part.Get("state"); {
		case kind == "text" && !isSummary:
			r.scribe.Said(r.now, id, part.Get("text").Str)
		case kind == "tool" && state.Get("status").Str != "pending" && state.Get("status").Str != "streaming": // its arguments are still to come
			use := useOf(openCode, firstOf(part, "tool", "name").Str, state.Get("input"))
			r.readResult(r.called(id+":"+short(firstOf(part, "callID", "id").Str), id, use), use.does, state)
		}
	})
}

func (r *openCodeReader) readResult(call *telemetry.Event, does toolKind, state gjson.Result) {
	output, noted := proseOf(firstOf(state, "output", "content")), state.Get("metadata")
	switch status, exit := state.Get("status").Str, noted.Get("exit"); {
	case status == "error":
		r.readError(call, state.Get("error"))
	case status != "completed":
	case call.Subject == "invalid" || noted.Get("timeout").Bool(): // "invalid" stands in for a call that could not be understood
		r.failed(call, output)
	case does == runs && exit.Type == gjson.Number:
		r.exited(call, exit.Int(), output)
	case does == runs || noted.Get("status").Str == "running" || noted.Get("background").Bool():
		succeed(call) // it goes on, or was stopped
	default:
		r.succeeded(call)
		if does == delegates {
			r.reported(call, cmp.Or(scribe.Inside(output, "task_result"), output))
		}
	}
}

func (r *openCodeReader) readError(call *telemetry.Event, problem gjson.Result) {
	message := strings.TrimPrefix(cmp.Or(problem.Str, problem.Get("message").Str), "Error: ")
	switch {
	case startsWithAny(message, "The user rejected permission", "The user declined", "The user dismissed"):
		_, feedback, _ := strings.Cut(message, "feedback: ")
		r.rejected(call, feedback)
	case problem.Get("type").Str == "permission.rejected" && !strings.HasPrefix(message, "Permission denied"): // which a rule says
		r.rejected(call, message)
	case problem.Get("type").Str == "aborted" || startsWithAny(message, "Tool execution aborted", "Tool execution interrupted"):
	default:
		r.failed(call, message)
	}
}
