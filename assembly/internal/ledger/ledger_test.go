package ledger

import (
	"testing"
	"time"

	"dissonance/assembly/run"
)

func TestBelievability(t *testing.T) {
	settled := time.Date(2026, 3, 9, 0, 0, 0, 0, time.UTC)
	decided := []run.Run{{ID: "a", Decision: &run.Decision{Verdict: run.Ratified, Packages: []int{1}}, Result: run.Result{Packages: []run.Package{{
		Number: 1, Domain: "topic", Vote: &run.Tally{Votes: []run.Vote{{Member: "for", Choice: run.Adopt}, {Member: "against", Choice: run.Drop}}},
	}}}}}
	for _, c := range []struct {
		result          run.Outcome
		days            int
		backer, opposer float64
	}{{run.Win, 0, 0.667, 0.333}, {run.Loss, 0, 0.333, 0.667}, {run.Mixed, 0, 0.5, 0.5}, {run.Win, 45, 0.6, 0.4}, {run.Win, 90, 0.556, 0.444}} {
		ledger := book{decided: decided, settled: map[packageID]word{{"a", 1}: {result: c.result, time: settled}}}.at(settled.AddDate(0, 0, c.days))
		got := [3]float64{ledger.Believability("for", "topic"), ledger.Believability("against", "topic"), ledger.Believability("for", "stuck")}
		if got != [3]float64{c.backer, c.opposer, 0.5} {
			t.Errorf("a %s after %d days gives %v", c.result, c.days, got)
		}
	}
}
