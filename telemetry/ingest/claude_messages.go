package ingest

import (
	"slices"
	"strings"

	"dissonance/telemetry"
	"dissonance/telemetry/internal/scribe"
)

// readMessage takes text that stands in the person's name.
func (r *claudeReader) readMessage(text string) {
	text = strings.TrimSpace(text)
	r.queue.drop(text)
	switch {
	case strings.HasPrefix(text, notification):
		r.readNotifications(text)
	case strings.Contains(text[:min(len(text), 300)], agentMessage):
		r.readAgentMessage(text)
	case !r.line.byPerson():
	case strings.HasPrefix(text, "<command-") && strings.Contains(text, "<command-name>"):
		r.scribe.Invoked(r.now, r.lineID(), scribe.Inside(text, "command-name"), scribe.Inside(text, "command-args"))
	default:
		r.hear(r.now, r.lineID(), scribe.OwnWords(text))
	}
}

// A claudeQueue holds what was typed while the agent was busy. A message that waits for the end of the turn
// becomes a line of its own. One that is taken during the turn may leave no other trace.
type claudeQueue struct {
	waiting, taken []queuedMessage
}

type queuedMessage struct {
	when scribe.Moment
	text string
}

// drop forgets a message that has a line of its own, or that the person took back.
func (q *claudeQueue) drop(text string) {
	same := func(m queuedMessage) bool { return strings.Contains(text, m.text) }
	q.waiting, q.taken = slices.DeleteFunc(q.waiting, same), slices.DeleteFunc(q.taken, same)
}

func (r *claudeReader) readQueue() {
	const longest = 100
	switch text := strings.TrimSpace(r.line.content.prose()); {
	case strings.HasPrefix(text, notification):
		r.readNotifications(text)
	case strings.Contains(text[:min(len(text), 300)], agentMessage):
		r.readAgentMessage(text)
	case r.line.operation.is("enqueue") && text != "" && text[0] != '/' && text[0] != '!' && len(r.queue.waiting) < longest:
		r.queue.waiting = append(r.queue.waiting, queuedMessage{r.now, text})
	case r.line.operation.is("remove"):
		r.queue.taken, r.queue.waiting = append(r.queue.taken, r.queue.waiting...), nil
	case r.line.operation.is("dequeue"):
		r.queue.waiting = r.queue.waiting[min(1, len(r.queue.waiting)):]
	case strings.HasPrefix(r.line.operation.String(), "pop"):
		r.queue.drop(text)
	}
}

// hearTaken takes the queued messages that the model is now answering, and that got no line.
func (r *claudeReader) hearTaken() {
	for _, m := range r.queue.taken {
		if !r.line.headless() {
			r.hear(m.when, "queued:"+telemetry.Digest(m.when.Time.UTC().String()+m.text), scribe.OwnWords(m.text))
		}
	}
	r.queue.taken = nil
}
