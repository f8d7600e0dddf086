package ingest

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"dissonance/telemetry"
)

// A span is what is kept of one, from any of the shapes that exports come in.
type span struct {
	trace, id, parent, name string
	start                   time.Time
	failed                  bool
	message                 string
	attributes              attributes
	evaluations             []evaluation
}

// weight is how many records the span counts as.
func (s *span) weight() int {
	sum := weight(len(s.trace) + len(s.id) + len(s.parent) + len(s.name) + len(s.message) + s.attributes.size())
	for _, result := range s.evaluations {
		sum += weight(result.attributes.size())
	}
	return sum
}

type evaluation struct {
	at         time.Time
	attributes attributes
}

// attributes are the short values among those that events are made of. Prompts and replies are never kept.
type attributes map[string]string

func (a attributes) first(keys ...string) string {
	for _, key := range keys {
		if a[key] != "" {
			return a[key]
		}
	}
	return ""
}

func (a attributes) size() (bytes int) {
	const entry = 50
	for key, value := range a {
		bytes += entry + len(key) + len(value)
	}
	return bytes
}

func (a attributes) count(keys ...string) gjson.Result {
	return gjson.Parse(strconv.Quote(a.first(keys...)))
}

func parseAttributes(list gjson.Result) attributes {
	a := attributes{}
	list.ForEach(func(key, value gjson.Result) bool {
		if list.IsArray() { // OTLP and Jaeger list pairs, and OTLP wraps the value in its type
			key, value = value.Get("key"), value.Get("value")
			if value.IsObject() {
				value = value.Get("*")
			}
		}
		if wanted(key.Str) {
			a[strings.Clone(key.Str)] = strings.Clone(telemetry.Excerpt(value.String(), 300))
		}
		return true
	})
	return a
}

func wanted(key string) bool {
	for _, prefix := range [...]string{"gen_ai.operation.", "gen_ai.agent.name", "gen_ai.tool.name", "gen_ai.request.model", "gen_ai.response.model",
		"gen_ai.usage.", "gen_ai.evaluation.", "openinference.span.", "llm.model_name", "llm.token_count.", "tool.name", "agent.name",
		"graph.node.id", "error", "exception.message", "otel.status_", "event"} {
		if strings.HasPrefix(key, prefix) {
			return true
		}
	}
	return false
}

// spanID gives an id in lower-case hexadecimal, however it was written.
func spanID(id gjson.Result) string {
	text := id.String()
	if bytes, err := base64.StdEncoding.DecodeString(text); err == nil && strings.HasSuffix(text, "=") {
		text = hex.EncodeToString(bytes)
	}
	// Some exporters drop leading zeros, and no parent may be written as zeros alone.
	return strings.Clone(strings.TrimLeft(strings.TrimPrefix(strings.ToLower(text), "0x"), "0"))
}

// spanTime reads a time from its digits, since nanoseconds overflow a float64.
func spanTime(value gjson.Result) (time.Time, error) {
	text := value.String()
	if value.Type == gjson.Number && strings.ContainsAny(value.Raw, "eE") {
		text = strconv.FormatFloat(value.Num, 'f', 0, 64)
	}
	return telemetry.ParseTime(text)
}

func isSpan(value gjson.Result) bool {
	return firstOf(value, "spanId", "span_id", "spanID", "context.span_id").Exists() && firstOf(value, "name", "operationName").Exists()
}

func parseSpan(value gjson.Result) (*span, error) {
	start, err := spanTime(firstOf(value, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime"))
	if err != nil {
		return nil, errors.New("a span has no readable start time")
	}
	s := &span{
		trace:  spanID(firstOf(value, "traceId", "trace_id", "traceID", "context.trace_id")),
		id:     spanID(firstOf(value, "spanId", "span_id", "spanID", "context.span_id")),
		parent: spanID(firstOf(value, "parentSpanId", "parent_span_id", "parent_id", `references.#(refType=="CHILD_OF").spanID`, "parentSpanID")),
		name:   strings.Clone(firstOf(value, "name", "operationName").Str), start: start,
		attributes: parseAttributes(firstOf(value, "attributes", "tags")),
	}
	status := firstOf(value, "status.code", "status.status_code", "status_code", "status").String() + s.attributes["otel.status_code"]
	s.failed = status == "2" || strings.HasSuffix(strings.ToUpper(status), "ERROR") || s.attributes["error"] == "true" || s.attributes["error.type"] != ""
	s.message = strings.Clone(firstOf(value, "status.message", "status.description", "status_message").Str)
	for _, event := range firstOf(value, "events", "span_events", "logs").Array() {
		fields := parseAttributes(firstOf(event, "attributes", "fields"))
		if s.message == "" {
			s.message = fields["exception.message"]
		}
		if firstOf(event, "name", "event_name").Str == evaluationResult || fields["event"] == evaluationResult {
			at, err := spanTime(firstOf(event, "timeUnixNano", "time_unix_nano", "timestamp"))
			if err != nil {
				at = start
			}
			s.evaluations = append(s.evaluations, evaluation{at, fields})
		}
	}
	if s.name == evaluationResult {
		s.evaluations = append(s.evaluations, evaluation{start, s.attributes})
	}
	return s, nil
}

const evaluationResult = "gen_ai.evaluation.result"

// parseLogRecord reads an evaluation that was exported as a log record, as a span under the one that it judges.
func parseLogRecord(value gjson.Result) (*span, error) {
	fields := parseAttributes(value.Get("attributes"))
	if value.Get("eventName").Str != evaluationResult && fields["event.name"] != evaluationResult {
		return &span{}, nil
	}
	at, err := spanTime(firstOf(value, "timeUnixNano", "observedTimeUnixNano"))
	if err != nil {
		return nil, errors.New("a log record has no readable time")
	}
	parent := spanID(value.Get("spanId"))
	return &span{trace: spanID(value.Get("traceId")), id: parent + "/" + telemetry.Digest(value.Get("@ugly").Raw), parent: parent, start: at, evaluations: []evaluation{{at, fields}}}, nil
}
