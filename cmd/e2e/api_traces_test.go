//go:build unix

package e2e

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"
)

// tracedTask returns the spans of one agent's task in the order that they end: a model call
// that both a framework and its client traced, a tool call that failed, and the agent.
func tracedTask(agent string) []sdktrace.ReadOnlySpan {
	recorder := tracetest.NewSpanRecorder()
	tracer := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder), sdktrace.WithSampler(sdktrace.AlwaysSample())).Tracer("framework")
	at := time.Date(2026, 3, 7, 9, 0, 0, 0, time.UTC)
	start := func(ctx context.Context, operation string, attributes ...attribute.KeyValue) (context.Context, trace.Span) {
		at = at.Add(time.Second)
		return tracer.Start(ctx, operation, trace.WithTimestamp(at), trace.WithAttributes(append(attributes, attribute.String("gen_ai.operation.name", operation))...))
	}
	chat := []attribute.KeyValue{attribute.String("gen_ai.request.model", "gpt-5"), attribute.Int("gen_ai.usage.input_tokens", 120)}
	task, root := start(context.Background(), "invoke_agent", attribute.String("gen_ai.agent.name", agent))
	call, outer := start(task, "chat", chat...)
	_, inner := start(call, "chat", chat...)
	_, tool := start(task, "execute_tool", attribute.String("gen_ai.tool.name", "Bash"))
	tool.SetStatus(codes.Error, "pnpm: command not found")
	for _, span := range []trace.Span{inner, outer, tool, root} {
		span.End()
	}
	return recorder.Ended()
}

func TestTracesFromTheSDK(t *testing.T) {
	t.Parallel()
	agent, _ := newWorld(t, "").serveAPI()
	export := func(token string, spans []sdktrace.ReadOnlySpan, options ...otlptracehttp.Option) error {
		exporter, err := otlptracehttp.New(t.Context(), append(options, otlptracehttp.WithEndpointURL(agent.URL+"/v1/traces"),
			otlptracehttp.WithTimeout(2*time.Minute), otlptracehttp.WithHeaders(map[string]string{"Authorization": "Bearer " + token}))...)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = exporter.Shutdown(t.Context()) }()
		return exporter.ExportSpans(t.Context(), spans)
	}
	mustContain(t, fmt.Sprint(export("wrong", tracedTask("stranger"))), "401", "dissonance token")

	for name, option := range map[string]otlptracehttp.Option{
		"protobuf": otlptracehttp.WithCompression(otlptracehttp.NoCompression),
		"gzip":     otlptracehttp.WithCompression(otlptracehttp.GzipCompression),
		"json":     otlptracehttp.WithEncoding(otlptracehttp.EncodingJSON),
	} {
		spans := tracedTask(name)
		// One at a time, as they end, and then all again, as after a lost reply.
		for _, batch := range [][]sdktrace.ReadOnlySpan{spans[:1], spans[1:2], spans[2:3], spans[3:], spans} {
			if err := export(agent.token, batch, option); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
		}
	}
	retro := agent.Wants(200, "GET /v1/retrospective?until=2026-03-09", "")
	equal(t, "agents", retro.Get("agents.#.[name,turns,operations,errors]"), `[["gzip",1,1,1],["json",1,1,1],["protobuf",1,1,1]]`)
	equal(t, "models", retro.Get("models.#.[name,events,input_tokens]"), `[["gpt-5",6,360]]`)

	const protobuf, json = "application/x-protobuf", "application/json"
	equal(t, "an export with no model call", agent.Wants(200, "POST /v1/traces", `{"resourceSpans": []}`, "Content-Type", json).Text, "{}")
	mustContain(t, agent.Wants(400, "POST /v1/traces", "\xff\xff", "Content-Type", protobuf).Text, "not an OTLP trace export")
	mustContain(t, agent.Wants(400, "POST /v1/traces", `{"resourceSpans": [`, "Content-Type", json).Get("message"), "nothing of this batch")
	agent.Wants(400, "POST /v1/traces", strings.Repeat("[", 100_000), "Content-Type", json)
	agent.Wants(200, "POST /v1/traces", "", "Content-Type", protobuf)
	mustContain(t, agent.Wants(400, "POST /v1/traces", `{"kind": "note"}`, "Content-Type", json).Get("message"), "no resourceSpans")
	agent.Wants(415, "POST /v1/traces", "{}", "Content-Type", "text/plain")
}
