package ingest

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"dissonance/telemetry"
)

// otelFormat is saved OpenTelemetry traces, with the GenAI or the OpenInference conventions.
func otelFormat() format {
	return format{
		name: "opentelemetry",
		recognises: func(h head) bool {
			if h.hasEvents() {
				return false
			}
			return h.has("resourcespans") || h.has("resource_spans") || h.has("resourcelogs") || h.has("batches") || h.has("spans") || h.has("scopespans") ||
				h.has("name") && !h.has("time") && (h.has("span_id") || h.has("spanid") || h.has("context")) ||
				(h.has("data") || h.has("trace") || h.has("result")) && (bytes.Contains(h.text, []byte(`"traceID"`)) || bytes.Contains(h.text, []byte(`"resourceSpans"`)))
		},
		read: readTraces,
	}
}

// A forest is the spans of a file. Children are exported before their parents, so all are read before any is placed.
type forest struct {
	spans []*span
	byID  map[[2]string]*span
}

func readTraces(in *input) error {
	f := forest{byID: map[[2]string]*span{}}
	err := in.values(func(value raw) error {
		f.collect(in, "", gjson.ParseBytes(value))
		return nil
	})
	if err != nil {
		return err
	}
	f.emitTo(in)
	if in.emitted == 0 && in.skipped == 0 {
		in.warnings = append(in.warnings, fmt.Sprintf("%s: none of its %d spans is a model call, a tool call or an evaluation", in.path, len(f.spans)))
	}
	return nil
}

// collect finds the spans in a value that lies under key.
func (f *forest) collect(in *input, key string, value gjson.Result) {
	parse := parseSpan
	if key == "logRecords" && value.IsObject() {
		parse = parseLogRecord
	} else if !value.IsObject() || key != "spans" && key != "" || !isSpan(value) {
		value.ForEach(func(name, member gjson.Result) bool {
			if member.Type == gjson.JSON && name.Str != "attributes" {
				f.collect(in, cmp.Or(name.Str, key), member)
			}
			return true
		})
		return
	}
	s, err := parse(value)
	if err != nil {
		in.skip([]byte(value.Raw), err)
		return
	}
	id := [2]string{s.trace, s.id}
	if s.id == "" || f.byID[id] != nil {
		return
	}
	fits := in.hold(s.weight())
	if fits {
		f.byID[id], f.spans = s, append(f.spans, s)
	}
}

// above finds the nearest ancestor of s that fits.
func (f *forest) above(s *span, fits func(*span) bool) *span {
	for range maxDepth { // spans can name each other in a circle
		s = f.byID[[2]string{s.trace, s.parent}]
		if s == nil || fits(s) {
			return s
		}
	}
	return nil
}

func (s *span) is(operation, kind string) bool {
	return s.attributes["gen_ai.operation.name"] == operation || strings.EqualFold(s.attributes["openinference.span.kind"], kind)
}

func (s *span) isAgent() bool { return s.is("invoke_agent", "AGENT") }

func (s *span) isTool() bool { return s.is("execute_tool", "TOOL") }

// model is the model that the span itself called, if it did.
func (s *span) model() string {
	if s.isAgent() || s.isTool() || s.is("embeddings", "EMBEDDING") || s.attributes["gen_ai.operation.name"] == "create_agent" {
		return ""
	}
	return s.attributes.first("gen_ai.response.model", "llm.model_name", "gen_ai.request.model")
}

func (f *forest) emitTo(in *input) {
	slices.SortStableFunc(f.spans, func(a, b *span) int { return a.start.Compare(b.start) })
	// A framework and its client library may each trace the same model call, one inside the other. The innermost is the turn.
	wraps := map[*span]*span{}
	for _, s := range f.spans {
		if s.model() == "" {
			continue
		}
		if outer := f.above(s, func(s *span) bool { return s.model() != "" || s.isTool() || s.isAgent() }); outer != nil && outer.model() != "" {
			wraps[outer] = s
		}
	}
	working := map[*span]string{} // the model that each agent last asked for
	inner := map[*span]bool{}
	for _, s := range f.spans {
		agent := f.above(s, (*span).isAgent)
		e := telemetry.Event{ID: "span:" + s.trace + ":" + s.id, Time: s.start, Task: "trace@" + s.trace[max(0, len(s.trace)-12):]}
		if agent != nil {
			e.Agent = cmp.Or(agent.attributes.first("gen_ai.agent.name", "agent.name", "graph.node.id"), strings.TrimPrefix(agent.name, "invoke_agent "))
		}
		if agent != nil && s.model() != "" && !inner[s] {
			working[agent] = s.model()
		}
		inner[wraps[s]] = true
		emitEvaluations(in, e, s)
		switch {
		case s.isTool():
			e.Kind, e.Model, e.Outcome = telemetry.Operation, working[agent], telemetry.OK
			e.Subject = cmp.Or(s.attributes.first("gen_ai.tool.name", "tool.name"), strings.TrimPrefix(s.name, "execute_tool "))
			if s.failed {
				e.Outcome, e.Detail = telemetry.Failed, gist(cmp.Or(s.message, s.attributes.first("otel.status_description", "error.type")))
			}
			in.emit(e)
		case s.model() != "" && wraps[s] == nil:
			e.Kind, e.Model = telemetry.Turn, s.model()
			e.InputTokens = in.tokens(s.attributes.count("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"))
			e.OutputTokens = in.tokens(s.attributes.count("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"))
			in.emit(e)
		}
	}
}

// emitEvaluations makes a verdict of each evaluation of a span. A score with no label says nothing of what would pass.
func emitEvaluations(in *input, e telemetry.Event, s *span) {
	for i, result := range s.evaluations {
		verdict := e
		verdict.ID, verdict.Kind, verdict.Time = fmt.Sprintf("%s:%d", e.ID, i), telemetry.Verdict, result.at
		verdict.Agent, verdict.Detail = cmp.Or(result.attributes["gen_ai.evaluation.name"], "evaluator"), result.attributes["gen_ai.evaluation.explanation"]
		verdict.Outcome = cmp.Or(telemetry.Outcome(meaning("verdict", result.attributes["gen_ai.evaluation.score.label"])), telemetry.Unknown)
		in.emit(verdict)
	}
}
