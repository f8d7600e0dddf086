// Package playbook turns signals into draft packages, and checks packages against the evidence.
//
// It is pure and needs no model. The cures come with the signals, from their detectors.
package playbook

import (
	"fmt"
	"math"
	"path"
	"regexp"
	"strings"

	"dissonance/assembly/run"
	"dissonance/selector"
	"dissonance/telemetry"
)

// A Draft is a package as the playbook would propose it.
type Draft struct {
	run.Package
	// Weakness is the objection that the remedy is known to invite.
	Weakness run.Objection `json:"weakness"`
	// Particular is set where the rule was made from the signal's cases, whether or not it names them.
	Particular bool `json:"particular,omitempty"`
	// Exhibits are the findings whose cases the seat can be asked about, and Narrowings the ways to make its checks stop less.
	Exhibits   []Exhibit             `json:"exhibits,omitempty"`
	Narrowings []telemetry.Narrowing `json:"narrowings,omitempty"`
}

// manyCases is the baseline from which a target asks for no more than halving. One rule
// may end a few incidents, but a habit that is cut by half has been well treated.
const manyCases = 10

// newDraft fills in what code knows about any package on a signal.
func newDraft(signal telemetry.Signal, name string, period run.Metric, keep float64) Draft {
	metric := period
	metric.Metric, metric.Baseline = signal.Metric, signal.Metric.Value
	metric.Target = int(math.Floor(float64(metric.Baseline) * keep))
	if metric.Baseline >= manyCases {
		metric.Target = max(metric.Target, (metric.Baseline+1)/2)
	}
	if metric.Rises {
		metric.Target = metric.Baseline + max(2, metric.Baseline/2)
	}
	return Draft{Exhibits: ExhibitsOf(signal), Package: run.Package{
		Problem: signal.Summary, Action: run.AddRule, Facts: []string{signal.ID}, Metric: metric, Cases: signal.Cases,
		Remedy: signalKey(signal) + "/" + name, Domain: string(signal.Kind),
	}}
}

// signalKey identifies a signal from week to week, as the mute setting does.
func signalKey(signal telemetry.Signal) string {
	return strings.TrimSuffix(string(signal.Kind)+":"+signal.Subject, ":")
}

// anchors are the names and figures of a signal, of which a specific change names at least one.
func anchors(signal telemetry.Signal) []string {
	names := []string{signal.Subject, signal.Tool}
	switch signal.Kind {
	case telemetry.NoDeliberation:
		names = append(names, "deliberation")
	case unmeasured:
		names = append(names, "verdict")
	case telemetry.SingleLineage:
		names = append(names, selector.Title(signal.Subject))
	case telemetry.HotSpot:
		names = append(names, path.Base(signal.Subject))
	}
	if signal.Threshold > 0 {
		names = append(names, fmt.Sprint(signal.Threshold))
	}
	if signal.Cause != nil {
		names = append(names, signal.Cause.Text)
	}
	for _, example := range signal.Examples {
		names = append(names, example.Ref)
	}
	return append(names, signal.Files...)
}

// Specific reports whether text names something in the signal: its file, term, tool, threshold or a case.
func Specific(text string, signal telemetry.Signal) bool {
	for _, anchor := range anchors(signal) {
		if anchor != "" && mentions(text, anchor) {
			return true
		}
	}
	return false
}

func mentions(text, name string) bool {
	found, err := regexp.MatchString(`(?i)(^|\W)`+regexp.QuoteMeta(name)+`(s?\W|s?$)`, text)
	return found && err == nil
}
