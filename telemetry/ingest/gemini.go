package ingest

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"dissonance/telemetry"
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
	separator := string(filepath.Separator)
	at := strings.LastIndex(in.path, separator+"chats"+separator)
	if at < 0 {
		return ""
	}
	if root := pointer(filepath.Join(in.path[:at], ".project_root"), ""); root != "" {
		return root
	}
	start, _ := in.Peek(in.Size()) // what cannot be read names no folder
	return hashedPrefix + gjson.GetBytes(start, "projectHash").Str
}

func readGemini(in *input) error {
	var task string
	var order []string
	latest := map[string]gjson.Result{} // the last write of a message wins
	err := in.values(func(value raw) error {
		line := gjson.ParseBytes(value)
		if id := line.Get("sessionId").Str; id != "" {
			task = taskOf("", id)
		}
		messages := firstOf(line, "messages", "$set.messages").Array()
		if line.Get("type").Exists() {
			messages = append(messages, line)
		}
		var problem error
		for _, message := range messages {
			id := cmp.Or(message.Get("id").Str, telemetry.Digest(message.Raw))
			at, err := telemetry.ParseTime(message.Get("timestamp").Str)
			if err != nil {
				problem = errors.New("a message has no readable timestamp")
				continue
			}
			if in.at(at); !latest[id].Exists() {
				order = append(order, id)
			}
			latest[id] = message
		}
		return problem
	})
	var c conversation
	for _, id := range order {
		readGeminiMessage(&c, id, task, latest[id])
	}
	c.emitTo(in)
	return err
}

func readGeminiMessage(c *conversation, id, task string, message gjson.Result) {
	at, _ := telemetry.ParseTime(message.Get("timestamp").Str) // it was checked when it was read
	if kind := message.Get("type").Str; kind == "user" {
		c.hear(proseOf(message.Get("content")), at)
		return
	} else if kind != "gemini" {
		return
	}
	e := telemetry.Event{Time: at, Agent: geminiCLI, Model: message.Get("model").Str, Task: task}
	turn, used := e, message.Get("tokens")
	turn.ID, turn.Kind = "gemini:"+task+":"+id, telemetry.Turn
	turn.InputTokens, turn.OutputTokens = tokens(used.Get("input")), tokens(used.Get("output"), used.Get("thoughts"))
	c.add(turn)
	for _, tool := range message.Get("toolCalls").Array() {
		e.ID, e.Kind, e.Subject, e.Delegate = "gemini:"+task+":"+cmp.Or(tool.Get("id").Str, telemetry.Digest(tool.Raw)), telemetry.Operation, tool.Get("name").Str, ""
		if e.Subject == "activate_skill" || strings.HasSuffix(e.Subject, "_agent") {
			e.Delegate = firstOf(tool, "args.agent_name", "args.name").Str
		}
		switch call := c.add(e); tool.Get("status").Str {
		case "success":
			succeed(call)
		case "error":
			fail(call, firstOf(tool, "result.0.functionResponse.response.error", "resultDisplay").Str)
		case "cancelled":
			c.batches[call] = turn.ID
			c.reject(call, "")
		}
	}
}
