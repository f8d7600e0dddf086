package telemetry

import (
	"testing"
	"time"

	"dissonance/configs"
	"dissonance/telemetry/internal/project"
)

func TestDiffsThatWereNotReadNeverPassForNoCases(t *testing.T) {
	applied := time.Date(2026, 3, 9, 0, 0, 0, 0, time.UTC)
	probe := Probe{Metric: Metric{Kind: "rework", Subject: "cart.go"}, Peak: Window{applied.Add(-7 * day), applied}, Review: Window{applied, applied.Add(7 * day)}}
	for want, patches := range map[string]map[string]project.Patch{"the diffs of its review period have not been read": nil, "": {"abc": {Commit: "abc"}}} {
		trace, err := NewTrace(probe, applied.Add(-70*day), configs.Settings{})
		if err != nil {
			t.Fatal(err)
		}
		trace.Read(Material{Patches: patches})
		trace.Add(Event{ID: "git:abc", Time: applied.Add(day), Kind: Commit, Source: SourceGit, Commit: "abc", Subject: "Round totals"})
		if series := trace.Series(); series.Gap != want || (len(series.After) == 0) != (want != "") {
			t.Errorf("the gap is %q with %d parts measured, want %q", series.Gap, len(series.After), want)
		}
	}
}
