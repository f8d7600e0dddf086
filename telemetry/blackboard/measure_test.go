package blackboard

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"dissonance/configs"
	"dissonance/telemetry"
)

// everySignal is a week with every kind of signal, after an uneventful one.
func everySignal(week telemetry.Window, name string) (events []telemetry.Event) {
	at := week.Since
	add := func(n int, e telemetry.Event) (id string) {
		for range n {
			made := e
			at, id = at.Add(20*time.Minute), fmt.Sprint(name, len(events))
			made.ID, made.Time, made.Model, made.Subject = id, at, "claude-opus-4-6", strings.ReplaceAll(e.Subject, "#", id)
			events = append(events, made)
		}
		return id
	}
	add(30, telemetry.Event{Kind: telemetry.Commit, Subject: "add #", Files: []string{"cart/total.go"}})
	if name == "calm" {
		return events
	}
	add(7, telemetry.Event{Kind: telemetry.Commit, Subject: "fix #", Files: []string{"cart/total.go"}})
	add(5, telemetry.Event{Kind: telemetry.Commit, Subject: "fix TAX_RATE in #"})
	add(1, telemetry.Event{Kind: telemetry.Revert, Subject: "Revert #", Ref: add(1, telemetry.Event{Kind: telemetry.Commit, Subject: "merge #", Size: 80})})
	undone := add(1, telemetry.Event{Kind: telemetry.Commit, Subject: "move #"})
	for range 3 {
		undone = add(1, telemetry.Event{Kind: telemetry.Revert, Subject: "Revert #", Ref: undone})
	}
	for agent, outcome := range []telemetry.Outcome{telemetry.Failed, telemetry.Rejected} {
		add(6, telemetry.Event{Kind: telemetry.Operation, Agent: fmt.Sprint("helper", agent), Outcome: outcome, Detail: "permission denied"})
	}
	add(3, telemetry.Event{Kind: telemetry.Operation, Agent: "helper1", Outcome: telemetry.Rejected, Batch: name})
	add(60, telemetry.Event{Kind: telemetry.Operation, Agent: "builder", Outcome: telemetry.OK})
	for _, story := range []string{"block block block", "block pass block", "block pass"} {
		for outcome := range strings.FieldsSeq(story) {
			add(1, telemetry.Event{Kind: telemetry.Verdict, Agent: "checker", Task: name + story, Outcome: telemetry.Outcome(outcome), Commit: "abcdef0"})
		}
	}
	return events
}

func TestEveryMetricIsCountedAgainAsItsSignalWas(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	board, err := Open(t.Context(), filepath.Join(t.TempDir(), "board.db"))
	must(err)
	defer board.Close()
	project, err := board.Project(t.Context(), "/shop")
	must(err)
	until := time.Date(2026, 3, 23, 0, 0, 0, 0, time.UTC)
	next := telemetry.Window{Since: until.AddDate(0, 0, -7), Until: until}
	review, peak := next.Back(1), next.Back(2)
	for name, week := range map[string]telemetry.Window{"calm": peak.Back(1), "peak": peak, "review": review, "next": next} {
		_, err = board.Record(t.Context(), project, everySignal(week, name))
		must(err)
	}
	retrospective, err := board.Retrospective(t.Context(), project, peak, configs.Default())
	must(err)
	if len(retrospective.Signals) != 12 {
		t.Errorf("%d kinds of signal fired: %+v", len(retrospective.Signals), retrospective.Signals)
	}
	for _, signal := range retrospective.Signals {
		series, err := board.Measure(t.Context(), project, telemetry.Probe{Metric: signal.Metric, Peak: peak, Review: review}, configs.Default())
		must(err)
		if want := signal.Metric.Value; series.Gap != "" || series.Peak.Cases != want || series.After[0].Cases != want {
			t.Errorf("%s is %d in both weeks, and was counted as %+v", signal.Kind, want, series)
		}
	}
}
