package ingest

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"dissonance/telemetry"
	"dissonance/telemetry/internal/scribe"
)

const codex = "codex"

func codexFormat() format {
	return format{
		name:       codex,
		recognises: func(h head) bool { return h.has("type", "payload") && !h.has("kind") },
		read:       readCodex,
		homes: func() []string {
			home := expand(cmp.Or(os.Getenv("CODEX_HOME"), inHome(".codex")))
			return []string{filepath.Join(home, "sessions"), filepath.Join(home, "archived_sessions")}
		},
		origin: func(in *input) string { return in.firstText("payload.cwd") },
	}
}

// A codexReader follows one rollout.
type codexReader struct {
	transcript
	at time.Time
	// root is the conversation that began the work. A fork replays it, and shares its ids.
	root, agent, model, task string
	reply                    string // names the model's current reply, by its first call
}

func readCodex(in *input) error {
	r := codexReader{transcript: newTranscript(in), agent: codex}
	var c cursor
	own := false
	err := in.lines(func(line []byte) (err error) {
		var kind, at, body raw
		err = c.walk(line, func(key []byte) {
			switch string(key) {
			case "type":
				kind = c.value()
			case "timestamp":
				at = c.value()
			case "payload":
				body = c.value()
			}
		})
		if err != nil || body == nil {
			return err
		}
		if r.at, err = telemetry.ParseTime(at.String()); err != nil {
			return errors.New("it has no readable timestamp")
		}
		in.at(r.at)
		switch kind.String() {
		case "session_meta", "turn_context":
			payload := gjson.ParseBytes(body)
			if own = ownCall(payload.Get("cwd").Str); own {
				return errStop
			}
			r.readContext(payload, kind.is("session_meta"))
		case "response_item":
			r.readItem(gjson.GetBytes(body, "type").Str, body)
		case "event_msg":
			r.readReport(gjson.GetBytes(body, "type").Str, body)
		}
		return nil
	})
	if err != nil || own {
		in.events = nil
		return err
	}
	r.emitTo(in)
	return nil
}

func (r *codexReader) readContext(payload gjson.Result, begins bool) {
	r.model = strings.Clone(cmp.Or(payload.Get("model").Str, r.model))
	if begins {
		r.root = strings.Clone(firstOf(payload, "forked_from_id", "id").Str)
		r.task = strings.Clone(taskOf(payload.Get("git.branch").Str, r.root))
		r.agent = strings.Clone(cmp.Or(firstOf(payload, "agent_role", "source.subagent").Str, codex))
	}
}

func (r *codexReader) event(id string, kind telemetry.Kind) telemetry.Event {
	return telemetry.Event{ID: id, Kind: kind, Time: r.at, Agent: r.agent, Model: r.model, Task: r.task}
}

// callID is a call's id. Local models number their calls from one, so a short id is made particular to its conversation.
func (r *codexReader) callID(body raw) string {
	const unique = 16
	id := cmp.Or(gjson.GetBytes(body, "call_id").Str, gjson.GetBytes(body, "id").Str)
	if len(id) >= unique {
		return id
	}
	return codex + ":" + telemetry.Digest(r.root+cmp.Or(id, string(body)))
}

func (r *codexReader) readItem(kind string, body raw) {
	switch kind {
	case "function_call", "custom_tool_call", "local_shell_call", "web_search_call", "tool_search_call":
		e := r.event(r.callID(body), telemetry.Operation)
		e.Subject = cmp.Or(gjson.GetBytes(body, "name").Str, strings.TrimSuffix(kind, "_call"))
		if e.Subject == "spawn_agent" {
			e.Delegate = gjson.Get(gjson.GetBytes(body, "arguments").Str, "agent_type").Str
		}
		call := r.add(e)
		if r.reply = cmp.Or(r.reply, e.ID); kind == "web_search_call" && gjson.GetBytes(body, "status").Str == "completed" {
			succeed(call)
		}
		r.batches[call] = r.reply
	case "function_call_output", "custom_tool_call_output", "tool_search_output":
		r.reply = ""
		r.readOutput(r.call(r.callID(body), scribe.Moment{Time: r.at}), gjson.GetBytes(body, "output"))
	}
}

var (
	exitHeader   = regexp.MustCompile(`(?m)^(?:Process exited with code|Exit code:) -?[1-9]`)
	failedOutput = regexp.MustCompile(`^(?:failed in sandbox|execution error|Script failed|apply_patch verification failed)`)
	userRejected = regexp.MustCompile(`^[^\n]{0,200}rejected by user`)
)

func (r *codexReader) readOutput(call *telemetry.Event, output gjson.Result) {
	if output.IsObject() {
		output = output.Get("content")
	}
	text, exit := proseOf(output), int64(0)
	if strings.HasPrefix(text, `{"output"`) || strings.HasPrefix(text, `{"metadata"`) {
		text, exit = gjson.Get(text, "output").Str, gjson.Get(text, "metadata.exit_code").Int()
		if exit == 0 {
			succeed(call) // whatever the command printed
			return
		}
	}
	// What a command printed follows the header, and may quote any of these phrases.
	heading, printed, headed := strings.Cut(text, "\nOutput:\n")
	heading = heading[:min(len(heading), 16<<10)]
	switch {
	case userRejected.MatchString(heading):
		r.reject(call, "")
	case strings.HasPrefix(heading, "aborted") || strings.HasPrefix(heading, "Wall time") && strings.Contains(heading, "\naborted"):
	case exit != 0 || failedOutput.MatchString(heading) || strings.Contains(heading, "xit") && exitHeader.MatchString(heading):
		if !headed {
			printed = text
		}
		fail(call, cmp.Or(strings.TrimPrefix(strings.TrimSpace(printed), "Script error:"), "exit code"))
	default:
		succeed(call)
	}
}

func (r *codexReader) readReport(kind string, body raw) {
	get := func(path string) gjson.Result { return gjson.GetBytes(body, path) }
	switch kind {
	case "token_count":
		// The running total tells a reply from the repeat of its count, here or in a fork.
		if usage := get("info.last_token_usage"); usage.IsObject() && r.model != "" {
			e := r.event(codex+":"+telemetry.Digest(r.root+get("info.total_token_usage.total_tokens").Raw), telemetry.Turn)
			e.InputTokens, e.OutputTokens = tokens(usage.Get("input_tokens")), tokens(usage.Get("output_tokens"))
			r.add(e)
		}
	case "exec_command_end", "patch_apply_end":
		switch status := get("status").Str; {
		case get("source").Str == "user_shell":
		case status == "declined":
			r.reject(r.call(r.callID(body), scribe.Moment{Time: r.at}), "")
		case status == "failed" || get("exit_code").Int() != 0 || get("success").Type == gjson.False:
			fail(r.call(r.callID(body), scribe.Moment{Time: r.at}), cmp.Or(get("stderr").Str, get("aggregated_output").Str, "exit code"))
		}
	case "user_message":
		r.hear(scribe.Moment{Time: r.at}, "", scribe.OwnWords(get("message").Str))
	case "exited_review_mode":
		if review := get("review_output"); review.IsObject() {
			r.readReview(review)
		}
	}
}

func (r *codexReader) readReview(review gjson.Result) {
	e := r.event(codex+":"+telemetry.Digest(r.root+review.Raw), telemetry.Verdict)
	e.Agent, e.Outcome, e.Detail = "review", telemetry.Unknown, firstOf(review, "findings.0.title", "overall_explanation").Str
	switch strings.ToLower(strings.Trim(review.Get("overall_correctness").Str, " .")) {
	case "patch is correct":
		e.Outcome = telemetry.Pass
	case "patch is incorrect":
		e.Outcome = telemetry.Block
	}
	r.add(e)
}
