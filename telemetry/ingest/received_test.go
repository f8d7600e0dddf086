package ingest

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"dissonance/telemetry"
)

func TestTraceReceiverCompletesAndForgets(t *testing.T) {
	var receiver TraceReceiver
	receive := func(project int64, id, parent, operation string, failure error) (stored string) {
		export := fmt.Sprintf(`{"resourceSpans": [{"scopeSpans": [{"spans": [{"traceId": "a1", "spanId": %q, "parentSpanId": %q, "name": "%s %[1]s", `+
			`"startTimeUnixNano": "1772874000000000000", "attributes": {"gen_ai.operation.name": %[3]q}}]}]}]}`, id, parent, operation)
		err := receiver.Receive(t.Context(), project, []byte(export), func(events []telemetry.Event) error {
			for _, e := range events {
				stored += e.Subject + " by " + e.Agent + ";"
			}
			return failure
		})
		if !errors.Is(err, failure) {
			t.Fatal(err)
		}
		return stored
	}
	expect := func(what, got, want string) {
		if got != want {
			t.Errorf("%s stored %q, want %q", what, got, want)
		}
	}
	receive(1, "b", "f", "execute_tool", errors.New("the disk is full"))
	expect("a retry", receive(1, "b", "f", "execute_tool", nil), "b by ;")
	expect("a sibling", receive(1, "c", "f", "execute_tool", nil), "c by ;")
	expect("another project's agent", receive(2, "f", "", "invoke_agent", nil), "")
	receiver.forget(time.Now().Add(time.Hour))
	expect("their agent", receive(1, "f", "", "invoke_agent", nil), "b by f;c by f;")

	receiver.forget(time.Now().Add(time.Hour))
	if len(receiver.traces) > 0 {
		t.Errorf("%d traces are held an hour after they ended", len(receiver.traces))
	}
	open := make([]*span, mostHeldSpans/2+1)
	for i := range open {
		open[i] = &span{parent: "f"}
	}
	now := time.Now()
	receiver.traces = map[traceKey]heldTrace{{1, "old"}: {spans: open, weight: len(open), touched: now.Add(-time.Second)}, {1, "new"}: {spans: open, weight: len(open), touched: now}}
	receiver.forget(now)
	if len(receiver.traces) != 1 || receiver.traces[traceKey{1, "new"}].spans == nil {
		t.Errorf("past the limit, %d traces are held, and they should be the newer alone", len(receiver.traces))
	}
}
