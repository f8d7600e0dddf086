package ingest

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"dissonance/telemetry"
	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/scribe"
)

// A transcript collects one file's events and steps, which later lines may complete.
type transcript struct {
	events []*telemetry.Event
	byID   map[string]*telemetry.Event
	// batches names the reply that made each call.
	batches map[*telemetry.Event]string
	// unanswered are the rejected calls that wait for the person's next message.
	unanswered []*telemetry.Event
	// retired are the ids that an earlier release gave to what now has others.
	retired []string
	// scribe is nil where no text is kept.
	scribe *scribe.Scribe
	// hold reports whether there is room for more records.
	hold func(records int) bool
	// heldBefore is what its input held of earlier transcripts.
	heldBefore int
}

func newTranscript(in *input) transcript {
	t := transcript{byID: map[string]*telemetry.Event{}, batches: map[*telemetry.Event]string{}, hold: in.hold, heldBefore: in.held}
	in.skipsLong = true
	if in.keepsText {
		t.scribe = scribe.New(in.source, in.root)
		in.scribe = t.scribe
	}
	return t
}

// add returns the event with e's id, which is e if it is new.
func (t *transcript) add(e telemetry.Event) *telemetry.Event {
	known := t.byID[e.ID]
	if known == nil {
		known = new(e)
		if t.hold(weight(len(e.ID) + len(e.Agent) + len(e.Model) + len(e.Task) + len(e.Subject) + len(e.Conversation))) {
			t.byID[e.ID], t.events = known, append(t.events, known)
		}
	} else if known.Kind == telemetry.Result && e.Kind == telemetry.Operation {
		e.Outcome, e.Detail, e.Batch = known.Outcome, known.Detail, known.Batch
		*known = e
	}
	return known
}

// call returns the call with this id, or a place for its result if the call is in another file.
func (t *transcript) call(id string, now scribe.Moment) *telemetry.Event {
	if known := t.byID[id]; known != nil {
		return known
	}
	return t.add(telemetry.Event{ID: id, Kind: telemetry.Result, Time: now.Time, Conversation: now.Conversation})
}

// succeed, fail and reject give a call its outcome. A graver one that it already has stands.
func succeed(call *telemetry.Event) { call.Outcome = cmp.Or(call.Outcome, telemetry.OK) }

func fail(call *telemetry.Event, message string) {
	if call.Outcome == "" || call.Outcome == telemetry.OK {
		call.Outcome, call.Detail = telemetry.Failed, gist(message)
	}
}

// failed gives both a call and its step an error.
func (t *transcript) failed(call *telemetry.Event, output string) {
	fail(call, output)
	t.scribe.Ended(call.ID, conversation.Failed, output)
}

func (t *transcript) reject(call *telemetry.Event, feedback string) {
	if call.Outcome == telemetry.Rejected {
		return
	}
	call.Outcome, call.Batch, call.Detail = telemetry.Rejected, t.batches[call], telemetry.Excerpt(feedback, 300)
	if call.Detail == "" {
		t.unanswered = append(t.unanswered, call)
	}
}

// hear takes a person's own words, which are also the feedback on the rejections that wait for some.
func (t *transcript) hear(now scribe.Moment, id, words string) {
	const patience = 2 * time.Hour
	if words == "" {
		return
	}
	t.scribe.Typed(now, id, words)
	for _, call := range t.unanswered {
		if now.Time.Sub(call.Time) < patience {
			call.Detail = telemetry.Excerpt(words, 300)
		}
	}
	t.unanswered = nil
}

// judged takes the verdict of the subagent that a call started. With no outcome it is unknown, until a later report gives one.
func (t *transcript) judged(call *telemetry.Event, at time.Time, outcome telemetry.Outcome, reason string) {
	verdict := t.add(telemetry.Event{
		ID: "verdict:" + call.ID, Kind: telemetry.Verdict, Time: at, Agent: call.Delegate, Task: call.Task,
		Outcome: telemetry.Unknown, Batch: t.batches[call], Conversation: call.Conversation,
	})
	if verdict.Outcome == telemetry.Unknown && outcome != "" {
		verdict.Outcome, verdict.Detail = outcome, telemetry.Excerpt(reason, 300)
	}
}

func (t *transcript) retire(id string) {
	if n := len(t.retired); n == 0 || t.retired[n-1] != id {
		t.retired = append(t.retired, id)
	}
}

func (t *transcript) emitTo(in *input) {
	if in.overflow() != nil {
		in.hold(in.room() + 1) // so that the error outlasts this scribe
		return
	}
	t.retired = slices.DeleteFunc(t.retired, func(id string) bool { return t.byID[id] != nil })
	if len(t.retired) > 0 && in.marks != nil {
		in.marks.set("", "", t.retired...)
	}
	in.events = slices.Grow(in.events, min(len(t.events), eventsPerFlush))
	for _, e := range t.events {
		in.emit(*e)
	}
	in.held = t.heldBefore // the events have gone on, and the steps stay
	for _, c := range t.scribe.Conversations() {
		in.conversations, in.held = append(in.conversations, c), in.held+len(c.Steps)
	}
	in.warnOfUnknownRows()
}

// gist is the line of an error's output that says what went wrong: the first that sounds like it, or else the first.
func gist(output string) string {
	const searched = 64 << 10
	output = output[:min(len(output), searched)]
	first := ""
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		if message, tagged := strings.CutPrefix(line, "<tool_use_error>"); tagged {
			return telemetry.Excerpt(strings.TrimSuffix(message, "</tool_use_error>"), 300)
		}
		lower := strings.ToLower(line[:min(len(line), 300)])
		if strings.HasPrefix(lower, "exit code") && len(lower) < 16 {
			continue
		}
		first = cmp.Or(first, line)
		for _, sign := range [...]string{"error", "fail", "fatal", "panic", "denied", "not found", "no such", "cannot", "approval", "blocked"} {
			if strings.Contains(lower, sign) {
				return telemetry.Excerpt(line, 300)
			}
		}
	}
	return telemetry.Excerpt(cmp.Or(first, output), 300)
}
