package ingest

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"dissonance/telemetry"
)

// A vscodeChat is what is needed of a chat, as its log of changes has left it.
type vscodeChat struct {
	in *input
	id string
	// requests are those that the chat has now. All also has those that were undone, whose work was done all the same.
	requests, all []*vscodeRequest
	seen          map[string]*vscodeRequest
}

// A vscodeRequest is one message and the response to it.
type vscodeRequest struct {
	id, text, model string
	time            time.Time
	// automatic is set for a message that a button or the editor sent.
	automatic     bool
	input, output int64
	parts         []vscodePart
	result        vscodeResult
}

// The kinds of entry in the log.
const (
	entryWhole  = "0"
	entrySet    = "1"
	entryPush   = "2"
	entryDelete = "3"
)

// apply takes a whole chat, or an entry of the log.
func (c *vscodeChat) apply(value raw) error {
	entry := gjson.ParseBytes(value)
	kind, path, v := entry.Get("kind").Raw, entry.Get("k"), entry.Get("v")
	if kind == "" && entry.Get("requests").Exists() {
		kind, v = entryWhole, entry
	}
	c.in.count(slices.Contains([]string{entryWhole, entrySet, entryPush, entryDelete}, kind), kind)
	switch top, index, field := path.Get("0").Str, path.Get("1"), path.Get("2").Str; {
	case kind == entryWhole:
		c.id, c.requests = cmp.Or(c.id, short(v.Get("sessionId").Str)), nil
		each(v.Get("requests"), c.push)
	case top != "requests" || kind != entrySet && kind != entryPush:
		return nil
	case !index.Exists():
		c.requests = keptBy(entry, c.requests)
		each(v, c.push)
	case index.Int() < 0 || index.Int() >= int64(len(c.requests)):
		return errors.New("it changes a request that the chat does not have")
	case field == "":
		c.requests[index.Int()] = c.read(v)
	case field == "response" && !path.Get("3").Exists():
		q := c.requests[index.Int()]
		c.respond(q, keptBy(entry, q.parts), v)
	case field == "message" && path.Get("3").Str == "text":
		c.set(c.requests[index.Int()], "message", v)
	case !path.Get("3").Exists():
		c.set(c.requests[index.Int()], field, v)
	}
	return nil
}

// keptBy is what stays of a list before an entry's values are added to it.
func keptBy[T any](entry gjson.Result, list []T) []T {
	if entry.Get("kind").Raw == entrySet {
		return nil
	}
	if length := entry.Get("i"); length.Exists() {
		return list[:max(0, min(length.Int(), int64(len(list))))]
	}
	return list
}

func (c *vscodeChat) push(request gjson.Result) {
	fits := c.in.hold(1)
	if fits {
		c.requests = append(c.requests, c.read(request))
	}
}

func (c *vscodeChat) read(request gjson.Result) *vscodeRequest {
	id := cmp.Or(short(request.Get("requestId").Str), telemetry.Digest(request.Get("timestamp").Raw+request.Get("message.text").Str))
	q := c.seen[id]
	if q == nil {
		q = &vscodeRequest{id: id}
		c.seen[id], c.all = q, append(c.all, q)
	}
	request.ForEach(func(field, value gjson.Result) bool {
		c.set(q, field.Str, value)
		return true
	})
	if q.time.IsZero() {
		c.in.skip([]byte(id), errors.New("a request has no readable timestamp"))
	}
	return q
}

func (c *vscodeChat) set(q *vscodeRequest, field string, value gjson.Result) {
	switch field {
	case "timestamp":
		q.time = timeOf(value)
		if !q.time.IsZero() {
			c.in.at(q.time)
		}
	case "message":
		q.text = textStart(cmp.Or(value.Str, value.Get("text").Str))
		c.in.hold(weight(len(q.text)))
	case "confirmation", "isSystemInitiated":
		q.automatic = q.automatic || value.Str != "" || value.Bool()
	case "modelId":
		q.model = short(value.Str)
	case "promptTokens":
		q.input = c.in.tokens(value)
	case "completionTokens":
		q.output = c.in.tokens(value)
	case "response":
		c.respond(q, nil, value)
	case "result":
		q.result = c.resultOf(value)
	}
}

// respond makes a request's response the parts that are kept, and more.
func (c *vscodeChat) respond(q *vscodeRequest, kept []vscodePart, more gjson.Result) {
	for _, dropped := range q.parts[len(kept):] {
		c.in.hold(-dropped.weight)
	}
	q.parts = kept
	each(more, func(value gjson.Result) {
		part := partOf(value)
		part.weight = weight(len(part.text) + len(part.edited) + part.call.size())
		fits := c.in.hold(part.weight)
		if fits {
			q.parts = append(q.parts, part)
		}
	})
}

// textStart is a copy of the start of a long text.
func textStart(message string) string { return strings.Clone(message[:min(len(message), maxReport)]) }

// timeOf reads a time that is a number or text. One that cannot be read is zero.
func timeOf(value gjson.Result) time.Time {
	if at, err := telemetry.ParseTime(value.String()); err == nil {
		return at
	}
	return time.Time{}
}
