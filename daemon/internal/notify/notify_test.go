package notify

import (
	"encoding/json"
	"strings"
	"testing"

	"dissonance/assembly/run"
	"dissonance/telemetry"
)

func TestNewsQuotesNoConversation(t *testing.T) {
	const said = "mind the otter"
	r := run.Run{ID: "0123456789", Status: run.Failed, Reason: "m gave no valid reply: " + said}
	r.Evidence = &run.Evidence{}
	r.Evidence.Retrospective.Signals = []telemetry.Signal{{Examples: []telemetry.Example{{Text: said, Conversation: "c"}}}}
	r.Seat.Replaced = []run.Absence{{Name: "m", Reason: said}}
	r.Packages = []run.Package{
		{Title: said, Cases: []telemetry.Case{{Quote: said, Conversation: "c"}}},
		{Title: "Split large fixes", Cases: []telemetry.Case{{Commit: "abc1234"}}},
	}
	n, _ := newsOf(r)
	body, err := json.Marshal(n)
	if err != nil || strings.Contains(string(body), said) || !strings.Contains(string(body), "Split large fixes") || r.Packages[0].Title != said {
		t.Errorf("the news is %s (%v)", body, err)
	}
}
