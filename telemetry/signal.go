package telemetry

import (
	"strconv"
	"time"

	"dissonance/telemetry/internal/detect"
)

// SignalKind names a rule that finds signals.
type SignalKind string

// Some kinds of signal.
const (
	OversizedRevert SignalKind = "oversized-revert"
	RevertWar       SignalKind = "revert-war"
	HotSpot         SignalKind = "hot-spot"
	Topic           SignalKind = "topic"
	RecurringError  SignalKind = "recurring-error"
	Correction      SignalKind = "correction"
	Stuck           SignalKind = "stuck"
	Suspect         SignalKind = "suspect"
	Oscillating     SignalKind = "oscillating"
	Overload        SignalKind = "overload"
	SingleLineage   SignalKind = "single-lineage"
	NoDeliberation  SignalKind = "no-deliberation"
)

// BrokenCheck is the kind of a metric that counts the stops of a package's own checks. No signal has it.
const BrokenCheck SignalKind = "broken-check"

// Standing reports whether the kind is a lasting condition rather than something that happened.
func (k SignalKind) Standing() bool {
	d, _ := detect.Named(string(k))
	return d.Standing
}

// OfCommits reports whether the kind's cases are found among commits alone.
func (k SignalKind) OfCommits() bool {
	d, _ := detect.Named(string(k))
	return d.Reads.Any(detect.Commits) && !d.Reads.Any(^(detect.Commits | detect.Patches | detect.States))
}

// A Signal is a finding that deserves the assembly's time.
type Signal struct {
	ID   string     `json:"id"` // F1, F2, ... in order of rank
	Kind SignalKind `json:"kind"`
	// Subject is the file, folder, term, error class, tool, agent, lineage or
	// change that the signal is about. With Kind it identifies the signal from
	// week to week. It is empty where a kind has one signal at most.
	Subject string `json:"subject,omitempty"`
	// Summary is one or two plain sentences with the figures.
	Summary string `json:"summary"`
	Count   int    `json:"count"`
	// Earlier is the mean count per window over the four windows before, or as
	// many of them as the history covers. It is nil where it covers none.
	Earlier *float64 `json:"earlier"`
	// Threshold is, for oversized reverts, the round number of files at or above which a commit is oversized.
	Threshold int `json:"threshold,omitempty"`
	// Tool is the tool whose calls failed or were rejected, where it is a single one.
	Tool string `json:"tool,omitempty"`
	// Files are the paths that the cases touch most often, three at most.
	Files []string `json:"files,omitempty"`
	// Agents are those behind the cases, busiest first.
	Agents []string `json:"agents,omitempty"`
	// Cause is the team's own words that best explain the signal.
	Cause *Example `json:"cause,omitempty"`
	// Examples are up to five cases, the most telling first.
	Examples []Example `json:"examples"`
	// Against are up to two true findings that speak against the obvious remedy,
	// such as a commit as large as the reverted ones that stayed.
	Against []Example `json:"against,omitempty"`
	// Latest is the most recent related event.
	Latest Example `json:"latest,omitzero"`
	// Resolved says why the problem looks cured by the window's end. It is empty otherwise.
	Resolved string `json:"resolved,omitempty"`
	// Events are the ids of the events behind Count, 200 at most.
	Events []string `json:"events,omitempty"`
	// Metric counts the signal's cases in any window.
	Metric Metric `json:"metric"`
	// Cases are all of them, in order of time. A condition that is read from totals has none.
	// They can be many, so in JSON they go with an [Explanation] or a package, and not with the signal.
	Cases []Case `json:"-"`
	// Cures are what its detector would do about it, the preferred one first. In JSON they go with a package.
	Cures []Cure `json:"-"`
	// Question can be answered from any one of its cases, where it is set. For each of Decoys the answer should be no.
	Question string   `json:"question,omitempty"`
	Decoys   []string `json:"-"`
	// Joined are the ids of the signals that its cure is also for.
	Joined []string `json:"joined,omitempty"`
}

func newSignal(rank int, f detect.Finding) Signal {
	kind := SignalKind(f.Kind)
	s := Signal{
		ID: signalID(rank), Kind: kind, Cures: f.Cures, Question: f.Question, Decoys: f.Decoys, Subject: f.Subject, Summary: f.Summary, Count: f.Count, Earlier: f.Earlier,
		Threshold: f.Threshold, Tool: f.Tool, Files: f.Files, Agents: f.Agents, Cause: (*Example)(f.Cause),
		Examples: append([]Example{}, examples(f.Examples)...), Against: examples(f.Against), Latest: Example(f.Latest), Resolved: f.Resolved, Events: f.Events,
		Metric: Metric{Kind: kind, Subject: f.Subject, Threshold: f.Threshold, Name: f.Unit, Value: f.Value, Rises: f.Rises},
	}
	for _, c := range f.Cases {
		s.Cases = append(s.Cases, newCase(s.ID, c))
	}
	for i := range f.Joined {
		s.Joined = append(s.Joined, signalID(rank+1+i))
	}
	return s
}

func signalID(rank int) string { return "F" + strconv.Itoa(rank+1) }

func examples(found []detect.Example) (list []Example) {
	for _, example := range found {
		list = append(list, Example(example))
	}
	return list
}

// An Example is one case of a signal, or a quotation.
type Example struct {
	Ref   string    `json:"ref"` // a short commit hash, task or event id
	Time  time.Time `json:"time,omitzero"`
	Agent string    `json:"agent,omitempty"`
	Text  string    `json:"text"` // one line of 200 characters at most
	// Conversation is set where the text is from a conversation's steps.
	Conversation string `json:"conversation,omitempty"`
}

// A Metric is something that code can count again after a change.
type Metric struct {
	Kind      SignalKind `json:"kind"`
	Subject   string     `json:"subject,omitempty"`
	Threshold int        `json:"threshold,omitempty"`
	// Name reads as the unit of a figure: "oversized reverted commits".
	Name string `json:"name"`
	// Value is the figure in the signal's window.
	Value int `json:"value"`
	// Rises is set where a higher figure is the better one.
	Rises bool `json:"rises,omitempty"`
}
