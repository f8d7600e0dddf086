package detect

import (
	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
)

const (
	maxExamples = 5
	maxEvents   = 200
)

// A Finding is a subject's cases, put into words. Its fields are those of a retrospective's signal, and are described there.
type Finding struct {
	Kind, Subject, Summary string
	// Cases are all of them, in order of time. A condition has none, and Behind picks the events that show it.
	Cases  []Case
	Behind func(history.Event) bool

	Count   int
	Earlier *float64
	// Unit names what the follow-up counts, and Value is that figure in this window. Rises is set where more is better.
	Unit  string
	Value int
	Rises bool

	Threshold             int
	Tool                  string
	Files, Agents, Events []string
	Cause                 *Example
	Examples, Against     []Example
	Latest                Example
	Resolved              string

	// Cost, where set, replaces the detector's cost for each of its conversations and commits.
	Cost float64
	// Cures are what could be done, the preferred one first. A finding with none is shown, and makes no package.
	Cures []Cure
	// Question, where set, can be answered yes or no from one case's quotation and context, and is yes for a true case.
	// The seat is asked it. The driver fills in Decoys, for which the answer should be no.
	Question string
	Decoys   []string
	// Joined counts the findings after it that share its cure. The driver fills it in.
	Joined int
}

// newFinding fills in what follows from the cases alone.
func newFinding(subject, unit string, cases []Case) Finding {
	f := Finding{Subject: subject, Cases: cases, Count: len(cases), Unit: unit, Value: len(cases)}
	var events []*history.Event
	for _, c := range cases {
		events = append(events, count.First(c.Events, 1)...)
	}
	f.restOn(events)
	if len(events) == 0 && len(cases) > 0 {
		for _, c := range count.First(cases, maxEvents) {
			f.Events = append(f.Events, c.ID())
		}
		f.Latest = count.Last(cases).example(count.Last(cases).Quote)
	}
	return f
}

// restOn names the events behind a finding, in order of time, with their agents and files.
func (f *Finding) restOn(events []*history.Event) {
	agents, files := map[string]int{}, map[string]int{}
	f.Events = nil
	for _, e := range events {
		agents[e.Agent]++
		for _, file := range e.Files {
			files[file]++
		}
		if len(f.Events) < maxEvents {
			f.Events = append(f.Events, e.ID)
		}
	}
	f.Agents, f.Files = count.Commonest(agents, maxExamples), count.Commonest(files, 3)
	if len(events) > 0 {
		f.Latest = example(count.Last(events), count.Last(events).Title())
	}
}
