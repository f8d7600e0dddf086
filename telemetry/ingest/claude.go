package ingest

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"dissonance/telemetry"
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
		origin: func(in *input) string { return in.firstText("cwd") },
	}
}

// A claudeReader follows one transcript.
type claudeReader struct {
	conversation
	line                        claudeLine
	at                          time.Time
	cwd, branch, session, model recent
	task                        string
	// An inline subagent is known by its prompt, and its later lines by their parents.
	roleByPrompt, roleByLine map[string]string
	subagents                map[string]bool
}

func readClaude(in *input) error {
	if strings.HasSuffix(in.path, sidecarSuffix) {
		return nil // it is read with its transcript
	}
	r := claudeReader{roleByPrompt: map[string]string{}, roleByLine: map[string]string{}, subagents: map[string]bool{}}
	var c cursor
	own := false
	err := in.lines(func(text []byte) (err error) {
		if err := r.line.parse(&c, text); err != nil {
			return err
		}
		if r.cwd.changed(r.line.cwd) {
			if own = ownCall(r.cwd.text); own {
				return errStop
			}
		}
		if r.line.sidechain && r.line.agent == nil {
			r.followInline()
		}
		assistant := r.line.kind.is("assistant")
		if !assistant && !r.line.kind.is("user") {
			return nil
		}
		if r.at, err = telemetry.ParseTime(r.line.time.String()); err != nil {
			return errors.New("it has no readable timestamp")
		}
		if in.at(r.at); assistant {
			r.readReply()
		} else {
			r.readUser()
		}
		return nil
	})
	if err != nil || own {
		in.events = nil
		return err
	}
	r.readSidecar(in.path)
	r.emitTo(in)
	return nil
}

func (r *claudeReader) followInline() {
	role := r.roleByLine[r.line.parent.String()]
	if role == "" && r.line.kind.is("user") && len(r.line.blocks) > 0 {
		role = r.roleByPrompt[r.line.blocks[0].content.String()]
	}
	r.roleByLine[r.line.uuid.String()] = role
}

// A recent holds a value that seldom changes from line to line, so that it is decoded once.
type recent struct {
	raw  raw
	text string
}

// changed takes the current line's value, and reports whether it is new.
func (r *recent) changed(value raw) bool {
	if string(r.raw) == string(value) {
		return false
	}
	r.raw, r.text = append(r.raw[:0], value...), value.String()
	return true
}

// event starts an event at the current line.
func (r *claudeReader) event(id string, kind telemetry.Kind) telemetry.Event {
	branch, conversation := r.branch.changed(r.line.branch), r.session.changed(r.line.conversation)
	if branch || conversation || r.task == "" {
		r.task = taskOf(r.branch.text, r.session.text)
	}
	e := telemetry.Event{ID: id, Kind: kind, Time: r.at, Agent: claudeCode, Task: r.task}
	if r.model.changed(r.line.model); r.model.text != "<synthetic>" {
		e.Model = r.model.text
	}
	if r.line.sidechain && r.line.agent != nil {
		e.Agent = telemetry.SubagentPrefix + r.line.agent.String()
		r.subagents[e.Agent] = true
	} else if r.line.sidechain {
		e.Agent = cmp.Or(r.roleByLine[r.line.uuid.String()], "subagent")
	}
	return e
}

func (r *claudeReader) readReply() {
	message := r.line.message.String()
	if message == "" {
		message = r.line.uuid.String()
	}
	e := r.event(message, telemetry.Turn)
	if e.Model != "" && message != "" {
		turn := r.add(e)
		turn.InputTokens, turn.OutputTokens = max(turn.InputTokens, r.line.inputTokens), max(turn.OutputTokens, r.line.outputTokens)
	}
	for _, block := range r.line.blocks {
		if !block.kind.is("tool_use") || block.id.String() == "" {
			continue
		}
		e.ID, e.Kind, e.Subject, e.Delegate = block.id.String(), telemetry.Operation, block.name.String(), ""
		switch e.Subject {
		case "Task", "Agent":
			e.Delegate = cmp.Or(gjson.GetBytes(block.input, "subagent_type").Str, "general-purpose")
			r.roleByPrompt[gjson.GetBytes(block.input, "prompt").Str] = e.Delegate
		case "Skill", "SlashCommand":
			named := gjson.GetManyBytes(block.input, "skill", "command")
			e.Delegate, _, _ = strings.Cut(cmp.Or(named[0].Str, named[1].Str), " ")
		}
		call := r.add(e)
		r.batches[call] = message
	}
}

func (r *claudeReader) readUser() {
	for _, block := range r.line.blocks {
		switch {
		case block.kind.is("tool_result") && block.id.String() != "":
			r.readResult(block)
		case !block.kind.is("text"):
		case strings.HasPrefix(string(block.content[:min(len(block.content), 24)]), `"<task-notification>`):
			r.readNotification(block.content.String())
		case len(r.unanswered) > 0 && !r.line.meta && !r.line.sidechain:
			r.hear(block.content.String(), r.at)
		}
	}
}

func (r *claudeReader) readResult(block claudeBlock) {
	call := r.call(block.id.String(), r.at)
	if id := r.line.resultAgent.String(); id != "" && call.Delegate != "" {
		r.add(telemetry.Event{ID: telemetry.SubagentPrefix + id, Kind: telemetry.Role, Time: r.at}).Subject = call.Delegate
	}
	if !block.failed {
		if succeed(call); call.Subject == "Task" || call.Subject == "Agent" {
			r.readVerdict(call, block.content.prose())
		}
		return
	}
	text := strings.TrimSpace(block.content.prose())
	if !strings.HasPrefix(text, "The user doesn't want to ") && !strings.HasPrefix(text, "[Request interrupted by user") {
		fail(call, text)
		return
	}
	_, reason, _ := strings.Cut(text, "reason for the rejection:")
	_, said, _ := strings.Cut(text, "the user said:")
	feedback, _, _ := strings.Cut(cmp.Or(reason, said), "\n\nNote: The user's next message")
	r.reject(call, feedback)
}

// readNotification takes the report of a subagent that ran in the background.
func (r *claudeReader) readNotification(text string) {
	inside := func(tag string) string {
		_, rest, _ := strings.Cut(text, "<"+tag+">")
		content, _, _ := strings.Cut(rest, "</"+tag+">")
		return content
	}
	if call := r.byID[inside("tool-use-id")]; call != nil && call.Delegate != "" && inside("result") != "" {
		r.readVerdict(call, inside("result"))
	}
}

func (r *claudeReader) readVerdict(call *telemetry.Event, report string) {
	if strings.HasPrefix(report, "Async agent launched") || strings.HasPrefix(report, "Spawned successfully") {
		return
	}
	reviewer := reviewerRole.MatchString(call.Delegate)
	outcome, reason := verdictIn(report, reviewer)
	if outcome == "" && !strings.Contains(strings.ToLower(call.Delegate), "review") {
		return
	}
	r.add(telemetry.Event{
		ID: "verdict:" + call.ID, Kind: telemetry.Verdict, Time: r.at, Agent: call.Delegate, Task: call.Task,
		Outcome: cmp.Or(outcome, telemetry.Unknown), Detail: telemetry.Excerpt(reason, 300), Batch: r.batches[call],
	})
}

// readSidecar takes a subagent's role from the file beside its transcript, if there is one.
func (r *claudeReader) readSidecar(path string) {
	if len(r.subagents) != 1 {
		return
	}
	text, _ := os.ReadFile(strings.TrimSuffix(path, ".jsonl") + sidecarSuffix)
	if role := gjson.GetBytes(text, "agentType").Str; role != "" {
		for agent := range r.subagents {
			r.add(telemetry.Event{ID: agent, Kind: telemetry.Role, Time: r.at}).Agent = role
		}
	}
}
