package ingest

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"dissonance/telemetry"
)

// A conversation collects one transcript's events, which later lines may complete.
type conversation struct {
	events []*telemetry.Event
	byID   map[string]*telemetry.Event
	// batches names the reply that made each call.
	batches map[*telemetry.Event]string
	// unanswered are the rejected calls that wait for the person's next message.
	unanswered []*telemetry.Event
}

// add returns the event with e's id, which is e if it is new.
func (c *conversation) add(e telemetry.Event) *telemetry.Event {
	known := c.byID[e.ID]
	if known == nil {
		if c.byID == nil {
			c.byID, c.batches = map[string]*telemetry.Event{}, map[*telemetry.Event]string{}
		}
		known = new(e)
		c.byID[e.ID], c.events = known, append(c.events, known)
	} else if known.Kind == telemetry.Result && e.Kind == telemetry.Operation {
		e.Outcome, e.Detail, e.Batch = known.Outcome, known.Detail, known.Batch
		*known = e
	}
	return known
}

// call returns the call with this id, or a place for its result if the call is in another file.
func (c *conversation) call(id string, at time.Time) *telemetry.Event {
	if known := c.byID[id]; known != nil {
		return known
	}
	return c.add(telemetry.Event{ID: id, Kind: telemetry.Result, Time: at})
}

// succeed, fail and reject give a call its outcome. A graver one that it already has stands.
func succeed(call *telemetry.Event) { call.Outcome = cmp.Or(call.Outcome, telemetry.OK) }

func fail(call *telemetry.Event, message string) {
	if call.Outcome == "" || call.Outcome == telemetry.OK {
		call.Outcome, call.Detail = telemetry.Failed, gist(message)
	}
}

func (c *conversation) reject(call *telemetry.Event, feedback string) {
	if call.Outcome == telemetry.Rejected {
		return
	}
	call.Outcome, call.Batch, call.Detail = telemetry.Rejected, c.batches[call], telemetry.Excerpt(feedback, 300)
	if call.Detail == "" {
		c.unanswered = append(c.unanswered, call)
	}
}

// hear takes a message typed by the person as the feedback on the rejections that wait for one.
func (c *conversation) hear(message string, at time.Time) {
	const patience = 2 * time.Hour
	if message = typed(message); message == "" {
		return
	}
	for _, call := range c.unanswered {
		if at.Sub(call.Time) < patience {
			call.Detail = telemetry.Excerpt(message, 300)
		}
	}
	c.unanswered = nil
}

// typed is a message less what the harness wrote in the person's name.
func typed(message string) string {
	message = strings.TrimSpace(message)
	for strings.HasPrefix(message, "<") {
		end := strings.IndexAny(message, "> ")
		if end < 0 {
			break
		}
		_, rest, closed := strings.Cut(message, "</"+message[1:end]+">")
		if !closed {
			break
		}
		message = strings.TrimSpace(rest)
	}
	if strings.HasPrefix(message, "[Request interrupted") || strings.HasPrefix(message, "# AGENTS.md") {
		return ""
	}
	return message
}

func (c *conversation) emitTo(in *input) {
	in.events = slices.Grow(in.events, min(len(c.events), eventsPerFlush))
	for _, e := range c.events {
		in.emit(*e)
	}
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
