package ingest

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"dissonance/telemetry"
	"dissonance/telemetry/internal/scribe"
)

const codex = "codex"

func codexFormat() format {
	return format{
		name: codex,
		recognises: func(h head) bool {
			earliest := h.has("id", "timestamp") && (h.has("record_type") || h.has("instructions") || h.has("type", "role", "content"))
			return !h.has("kind") && (h.has("type", "payload") || earliest && !h.has("uuid"))
		},
		read: readCodex,
		homes: func() []string {
			home := expand(cmp.Or(os.Getenv("CODEX_HOME"), inHome(".codex")))
			return []string{filepath.Join(home, "sessions"), filepath.Join(home, "archived_sessions")}
		},
		origin: func(in *input) string {
			return in.first(func(line raw) string {
				return cmp.Or(line.text("payload.cwd"), codexEnvironment(line.text("content.0.text")))
			})
		},
	}
}

// codexEnvironment is the working directory that a message tells the model. The earliest rollouts have it nowhere else.
func codexEnvironment(message string) string {
	if !strings.HasPrefix(message, "<environment_context>") {
		return ""
	}
	_, rest, _ := strings.Cut(message, "Current working directory: ")
	dir, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(cmp.Or(scribe.Inside(message, "cwd"), dir))
}

// A codexReader follows one rollout.
type codexReader struct {
	transcript
	in  *input
	now scribe.Moment
	// own is the rollout's thread, and parent the one that it was forked or spawned from.
	own, parent codexThread
	// replay is set while the rollout repeats its parent's rows.
	replay *codexReplay
	// began is the time of a bare header. The rows of such a rollout have none.
	began       time.Time
	model, turn string
	reviewing   bool
	// said counts each message of the turn, since messages have no ids.
	said  map[string]int
	calls codexCalls
}

// A codexThread is what a header says of its thread.
type codexThread struct {
	id, conversation, agent, task, branch string
	// root is the thread that began the work. A fork replays it, and shares its ids.
	root string
	// helper is set for a subagent, a review or a check of an approval, and scripted for `codex exec` and the like.
	helper, scripted bool
	// paginated is set where each command and edit is reported as an item.
	paginated bool
}

// A codexReplay is a parent's history, copied in one burst under new times.
type codexReplay struct {
	// scribe waits here, since the steps are the parent's.
	scribe *scribe.Scribe
	// id and words are a message that no reply has followed, which is the fork's own first.
	id, words string
}

func readCodex(in *input) error {
	r := codexReader{transcript: newTranscript(in), in: in, own: codexThread{agent: codex}, said: map[string]int{}, calls: newCodexCalls()}
	var c cursor
	err := in.lines(func(line []byte) error {
		var kind, at, body, record raw
		err := c.walk(line, func(key []byte) {
			switch string(key) {
			case "type":
				kind = c.value()
			case "timestamp":
				at = c.value()
			case "payload":
				body = c.value()
			case "record_type":
				record = c.value()
			}
		})
		switch {
		case err != nil:
		case body != nil:
			err = r.readRow(kind.String(), at.String(), body)
		case kind == nil && at != nil && raw(line).text("id") != "":
			err = r.readRow("session_meta", at.String(), line)
			r.began = r.now.Time
		case record == nil && !r.began.IsZero():
			r.readBare(kind.String(), line)
		default:
			in.count(record != nil, kind.String())
		}
		if ownCall(r.now.Dir) {
			return errStop
		}
		return err
	})
	if err != nil || ownCall(r.now.Dir) {
		in.events = nil
		return err
	}
	r.endReplay()
	r.emitTo(in)
	return nil
}

func (r *codexReader) readRow(kind, timestamp string, body raw) error {
	const pause = 500 * time.Millisecond // longer than copying a row takes, and shorter than a model's reply
	at, err := telemetry.ParseTime(timestamp)
	if err != nil {
		return errors.New("it has no readable timestamp")
	}
	if at.Sub(r.now.Time) > pause {
		r.endReplay()
	}
	r.now.Time = at
	r.in.at(at)
	switch kind {
	case "session_meta":
		r.readHeader(body)
	case "turn_context":
		r.model, r.now.Dir = cmp.Or(body.text("model"), r.model), cmp.Or(body.text("cwd"), r.now.Dir)
		r.beginTurn(body.text("turn_id"))
	case "response_item":
		kind = body.text("type")
		r.readItem(kind, body)
	case "event_msg":
		kind = body.text("type")
		if kind == "item_completed" {
			body = raw(gjson.GetBytes(body, "item").Raw)
			kind = body.text("type")
		}
		r.readReport(kind, body)
	}
	r.in.countRow(kind)
	return nil
}

// readBare reads an item of the earliest rollouts, which have no reports.
func (r *codexReader) readBare(kind string, body raw) {
	r.now.Time = r.began.Add(time.Duration(r.in.line) * time.Millisecond)
	r.in.countRow(kind)
	if kind == "message" && body.text("role") == "user" {
		text := proseOf(gjson.GetBytes(body, "content"))
		r.now.Dir = cmp.Or(codexEnvironment(text), r.now.Dir)
		r.readMessage(text)
	}
	r.readItem(kind, body)
}

func parseCodexHeader(header raw) (t codexThread, parent string) {
	t = codexThread{id: header.text("id"), root: header.text("forked_from_id", "id"), branch: header.text("git.branch")}
	t.agent = cmp.Or(header.text("agent_role", "source.subagent", "source.subagent.thread_spawn.agent_role"), codex)
	t.helper = gjson.GetBytes(header, "source.subagent").Exists() || gjson.GetBytes(header, "source.internal").Exists()
	t.scripted = header.text("source") == "exec" || header.text("source") == "mcp" ||
		header.text("originator") == "codex_exec" || strings.HasPrefix(header.text("originator"), "codex_sdk") || header.text("thread_source") == "automation"
	t.paginated = header.text("history_mode") == "paginated"
	parent = header.text("forked_from_id", "parent_thread_id", "source.subagent.thread_spawn.parent_thread_id")
	t.conversation, t.task = t.id, taskOf(t.branch, t.root)
	if t.helper && parent != "" {
		// The session is the thread that a person began, however deep a helper is below it.
		t.conversation = header.text("session_id")
		if t.conversation == "" || t.conversation == t.id {
			t.conversation = parent
		}
		t.task = taskOf(t.branch, t.conversation)
	}
	return t, parent
}

func (r *codexReader) readHeader(header raw) {
	thread, parent := parseCodexHeader(header)
	r.model = cmp.Or(header.text("model"), r.model)
	if thread.id != r.own.id && (r.replay != nil || r.parent.id != "" && thread.id == r.parent.id) {
		r.parent, r.own.root = thread, thread.root
		r.own.task = thread.task
		if !r.own.helper {
			r.own.task = taskOf(r.own.branch, thread.root)
		}
		return
	}
	if parent != "" && thread.id != r.own.id {
		r.parent = codexThread{id: parent, root: parent, conversation: parent, agent: codex, task: thread.task}
		r.replay, r.scribe = &codexReplay{scribe: r.scribe}, nil
	}
	r.own = thread
	r.now = scribe.Moment{Conversation: thread.conversation, Time: r.now.Time, Dir: header.text("cwd"), Branch: thread.branch}
	if thread.helper {
		r.now.Subagent = thread.id
	}
}

func (r *codexReader) endReplay() {
	if r.replay != nil {
		r.scribe = r.replay.scribe
		r.scribe.Typed(r.now, r.replay.id, r.replay.words)
		r.replay = nil
	}
}

// thread is the one whose work the current row is.
func (r *codexReader) thread() *codexThread {
	if r.replay != nil {
		return &r.parent
	}
	return &r.own
}

func (r *codexReader) beginTurn(id string) {
	if id != "" && id != r.turn {
		r.turn = id
		clear(r.said)
	}
}

func (r *codexReader) event(id string, kind telemetry.Kind) telemetry.Event {
	t := r.thread()
	return telemetry.Event{ID: id, Kind: kind, Time: r.now.Time, Agent: t.agent, Model: r.model, Task: t.task, Conversation: t.conversation}
}

// idOf makes an id of something that has none, which is the same in the thread and in its replays.
func (r *codexReader) idOf(content string) string {
	id := codex + ":" + telemetry.Digest(r.thread().root+content)
	if r.thread().root != r.own.root {
		r.retire(codex + ":" + telemetry.Digest(r.own.root+content))
	}
	return id
}

func (r *codexReader) messageID(text string) string {
	digest := telemetry.Digest(text)
	r.said[digest]++
	return codex + ":" + telemetry.Digest(r.own.root+r.turn+digest+strconv.Itoa(r.said[digest]))
}

func (r *codexReader) readMessage(text string) {
	words := scribe.OwnWords(text)
	if words == "" || r.own.helper || r.own.scripted || r.reviewing {
		return
	}
	id := r.messageID(words)
	r.hear(r.now, id, words)
	if r.replay != nil {
		r.replay.id, r.replay.words = id, words
	}
}

// readReport reads what Codex says of the work: as an event, or in paginated rollouts as a completed item.
func (r *codexReader) readReport(kind string, body raw) {
	switch kind {
	case "task_started":
		r.beginTurn(body.text("turn_id"))
	case "token_count":
		// The running total tells a reply from the repeat of its count, here or in a fork.
		if usage := gjson.GetBytes(body, "info.last_token_usage"); usage.IsObject() && r.model != "" {
			e := r.event(r.idOf(gjson.GetBytes(body, "info.total_token_usage.total_tokens").Raw), telemetry.Turn)
			e.InputTokens, e.OutputTokens = r.in.tokens(usage.Get("input_tokens")), r.in.tokens(usage.Get("output_tokens"))
			r.add(e)
		}
	case "exec_command_end", "patch_apply_end", "CommandExecution", "FileChange", "McpToolCall":
		r.readEnd(kind, body)
	case "user_message":
		r.readMessage(body.text("message"))
	case "UserMessage":
		r.readMessage(proseOf(gjson.GetBytes(body, "content")))
	case "entered_review_mode", "EnteredReviewMode":
		r.reviewing = true
		if !r.own.scripted {
			r.scribe.Invoked(r.now, r.messageID("/review"), "review", "")
		}
	case "exited_review_mode", "ExitedReviewMode":
		r.reviewing = false
		if review := gjson.GetBytes(body, "review_output"); review.IsObject() {
			r.readReview(review)
		}
	}
}

func (r *codexReader) readReview(review gjson.Result) {
	e := r.event(r.idOf(review.Raw), telemetry.Verdict)
	e.Agent, e.Outcome, e.Detail = "review", telemetry.Unknown, firstOf(review, "findings.0.title", "overall_explanation").Str
	switch strings.ToLower(strings.Trim(review.Get("overall_correctness").Str, " .")) {
	case "patch is correct":
		e.Outcome = telemetry.Pass
	case "patch is incorrect":
		e.Outcome = telemetry.Block
	}
	r.add(e)
}
