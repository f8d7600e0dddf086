package ingest

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"dissonance/configs"
	"dissonance/telemetry"
)

// DecodeEvents reads a batch of events: JSON Lines, or a JSON array. One bad event refuses
// the whole batch, since its sender is there to mend it and send it again.
func DecodeEvents(ctx context.Context, batch []byte) ([]telemetry.Event, error) {
	var parts [][]telemetry.Event
	_, err := readReceived(ctx, telemetry.SourceNative, batch, func(in *input) error {
		in.flush = func(more []telemetry.Event) {
			fits := in.hold(len(more))
			if fits {
				parts = append(parts, more)
			}
		}
		err := readNative(in)
		in.flush(in.events)
		return cmp.Or(err, in.overflow())
	})
	if err != nil {
		return nil, err
	}
	return slices.Concat(parts...), nil
}

func readReceived(ctx context.Context, source string, body []byte, read func(*input) error) (*input, error) {
	in := &input{Reader: bufio.NewReaderSize(nil, headSize), ctx: ctx, path: "body", source: source, mostHeld: maxReceived}
	err := in.decode(bytes.NewReader(body), func() error { return read(in) })
	if err == nil && in.skipped > 0 {
		err = errors.New(strings.Replace(in.warnings[0], " skipped:", "", 1))
	}
	if err != nil && ctx.Err() == nil {
		err = configs.Invalidf("%w; nothing of this batch was stored", err)
	}
	return in, err
}

// What a [TraceReceiver] remembers.
const (
	mostHeldSpans = 20_000
	// holdEnded allows for children that outlive their root.
	holdEnded, holdOpen = time.Minute, 24 * time.Hour
)

// A TraceReceiver makes events of spans as an exporter sends them. The zero value is ready.
//
// A span is exported when it ends, so a tool call comes batches before the agent that made it.
// Its event is stored at once, and the span is remembered so that the event can be completed later.
type TraceReceiver struct {
	mu     sync.Mutex
	traces map[traceKey]heldTrace
}

type traceKey struct {
	project int64
	trace   string
}

type heldTrace struct {
	spans  []*span
	weight int
	// stored has the agent and model that each event was last stored with.
	stored  map[string][2]string
	touched time.Time
}

// Receive reads one OTLP export in JSON, and gives store the events that are new or more complete.
func (t *TraceReceiver) Receive(ctx context.Context, project int64, export []byte, store func([]telemetry.Event) error) error {
	batch := forest{byID: map[[2]string]*span{}}
	in, err := readReceived(ctx, otelFormat().name, export, func(in *input) error {
		return in.values(func(value raw) error {
			request := gjson.ParseBytes(value)
			if !firstOf(request, "resourceSpans", "resource_spans").IsArray() && request.Get("@ugly").Raw != "{}" {
				return errors.New("it has no resourceSpans, so it is not an OTLP trace export")
			}
			batch.collect(in, "", request)
			return nil
		})
	})
	if err != nil {
		return err
	}
	arrived := map[traceKey][]*span{}
	for _, s := range batch.spans {
		key := traceKey{project, s.trace}
		arrived[key] = append(arrived[key], s)
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	var events []telemetry.Event
	grown := map[traceKey]heldTrace{}
	for key, spans := range arrived {
		var news []telemetry.Event
		grown[key], news = t.traces[key].with(in, spans)
		events = append(events, news...)
	}
	if err := store(events); err != nil {
		return err // and nothing is remembered, so that the exporter's retry is stored in full
	}
	if t.traces == nil {
		t.traces = map[traceKey]heldTrace{}
	}
	maps.Copy(t.traces, grown)
	t.forget(time.Now())
	return nil
}

// with returns the trace grown by spans, and the events that they add or complete.
func (h heldTrace) with(in *input, spans []*span) (heldTrace, []telemetry.Event) {
	f := forest{byID: map[[2]string]*span{}}
	for _, s := range slices.Concat(h.spans, spans) {
		if id := [2]string{s.trace, s.id}; f.byID[id] == nil {
			f.byID[id], f.spans = s, append(f.spans, s)
		}
	}
	in.events = nil
	f.emitTo(in)
	grown := heldTrace{spans: f.spans, stored: map[string][2]string{}, touched: time.Now()}
	for _, s := range f.spans {
		grown.weight += s.weight()
	}
	changed := slices.DeleteFunc(in.events, func(e telemetry.Event) bool {
		grown.stored[e.ID] = [2]string{e.Agent, e.Model}
		before, known := h.stored[e.ID]
		return known && before == grown.stored[e.ID]
	})
	return grown, changed
}

// forget drops the traces that are over, and then the stalest until the rest fit.
func (t *TraceReceiver) forget(now time.Time) {
	held := 0
	newestFirst := func(a, b traceKey) int { return t.traces[b].touched.Compare(t.traces[a].touched) }
	for _, key := range slices.SortedFunc(maps.Keys(t.traces), newestFirst) {
		trace, hold := t.traces[key], holdOpen
		if slices.ContainsFunc(trace.spans, func(s *span) bool { return s.parent == "" }) {
			hold = holdEnded
		}
		if now.Sub(trace.touched) > hold || held+trace.weight > mostHeldSpans {
			delete(t.traces, key)
		} else {
			held += trace.weight
		}
	}
}
