package ingest

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"dissonance/telemetry"
	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/scribe"
)

// A dialogue is the transcript of a harness whose tools are in data/tools.tsv. Its reader says
// when, where and by whom each thing was done, and the dialogue makes both its event and its step.
type dialogue struct {
	transcript
	in      *input
	harness string
	now     scribe.Moment
	model   string
	// role is the kind of the subagent that is at work, if one is.
	role string
}

func newDialogue(in *input, harness string) dialogue {
	return dialogue{transcript: newTranscript(in), in: in, harness: harness, now: scribe.Moment{Dir: in.root}}
}

// advance moves to a time that the transcript gives, or else just past the last, so that steps keep their order.
func (d *dialogue) advance(given time.Time) {
	if next := d.now.Time.Add(time.Millisecond); given.Before(next) {
		given = next
	}
	d.now.Time = given
}

func (d *dialogue) event(id string, kind telemetry.Kind) *telemetry.Event {
	agent := d.harness
	if d.now.Subagent != "" {
		agent = cmp.Or(d.role, "subagent")
	}
	return d.add(telemetry.Event{
		ID: id, Kind: kind, Time: d.now.Time, Agent: agent, Model: d.model,
		Task: taskOf(d.now.Branch, d.now.Conversation), Conversation: d.now.Conversation,
	})
}

// typed takes a message in the person's name. A subagent's are its parent's prompts.
func (d *dialogue) typed(id, message string) {
	if d.now.Subagent != "" {
		return
	}
	words := scribe.OwnWords(message)
	first := words[:strings.IndexAny(words+" ", " \n")]
	if len(first) > 1 && strings.LastIndexByte(first, '/') == 0 {
		d.scribe.Invoked(d.now, id, short(first), words[len(first):])
		return
	}
	d.hear(d.now, id, words)
}

// called takes a call that the reply made.
func (d *dialogue) called(id, reply string, use toolUse) *telemetry.Event {
	call := d.event(id, telemetry.Operation)
	call.Subject, call.Delegate, d.batches[call] = use.name, use.delegate, reply
	switch use.does {
	case runs:
		now := d.now
		now.Dir = scribe.Resolve(now.Dir, use.dir)
		d.scribe.Ran(now, id, use.name, use.command)
	case reads:
		if len(use.paths) == 0 {
			use.paths = []string{""}
		}
		d.scribe.Read(d.now, id, use.name, use.paths...)
	case edits:
		d.scribe.Edited(d.now, id, use.name, use.paths...)
	case loads:
		d.scribe.Called(d.now, id, use.name, use.delegate)
	default:
		d.scribe.Called(d.now, id, use.name, "")
	}
	return call
}

// succeeded gives both a call and its step the outcome ok.
func (d *dialogue) succeeded(call *telemetry.Event) {
	succeed(call)
	d.scribe.Ended(call.ID, conversation.OK, "")
}

// exited takes the end of a command.
func (d *dialogue) exited(call *telemetry.Event, code int64, output string) {
	if code == 0 {
		d.succeeded(call)
		return
	}
	d.failed(call, exitNote(code)+output)
}

func exitNote(code int64) string { return "Exit code " + strconv.FormatInt(code, 10) + "\n" }

// rejected takes a person's refusal of a call, and what they typed with it.
func (d *dialogue) rejected(call *telemetry.Event, feedback string) {
	feedback = strings.TrimSpace(feedback)
	d.reject(call, feedback)
	d.scribe.Ended(call.ID, conversation.Rejected, "")
	d.hear(d.now, call.ID+":feedback", feedback)
}

// reported takes the verdict, if there is one, from the report of the subagent that a call started.
func (d *dialogue) reported(call *telemetry.Event, report string) {
	outcome, reason := verdictIn(report, reviewerRole.MatchString(call.Delegate))
	if outcome == "" && (report == "" || !strings.Contains(strings.ToLower(call.Delegate), "review")) {
		return
	}
	d.judged(call, d.now.Time, outcome, reason)
}
