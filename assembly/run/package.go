package run

import (
	"fmt"
	"slices"
	"strings"

	"dissonance/telemetry"
)

// Disposition is what is recommended for a package.
type Disposition string

// The dispositions. Members vote for the first three. A package is contested
// where it met a major objection and no vote was held.
const (
	Adopt     Disposition = "adopt"
	Defer     Disposition = "defer"
	Drop      Disposition = "drop"
	Contested Disposition = "contested"
)

// Action is the sort of change that a package makes.
type Action string

// The actions.
const (
	AddRule    Action = "add-rule"
	RemoveRule Action = "remove-rule"
	Tune       Action = "tune-signal"
	Record     Action = "record"
	// Enforce adds checks for a rule that is written already, and EditRule changes lines of the instructions.
	Enforce  Action = "enforce-rule"
	EditRule Action = "edit-rule"
	// RemoveCheck takes checks out, and leaves the written rule.
	RemoveCheck Action = "remove-check"
)

// A Package is one proposed adjustment, and what became of it.
type Package struct {
	Number  int    `json:"number"`
	Title   string `json:"title"`
	Problem string `json:"problem"`
	Action  Action `json:"action,omitempty"`
	// Change is the text to paste, after any amendment. Before is the text as proposed, if that differs.
	Change string   `json:"change"`
	Before string   `json:"change_before_dissent,omitempty"`
	Facts  []string `json:"facts"`
	Metric Metric   `json:"metric,omitzero"`
	// Cases are all those of the signals that it rests on, in order of time.
	Cases []telemetry.Case `json:"cases"`
	// Checks hold agents to the change, and Replay is what they would have done in the window and the four before.
	Checks []telemetry.Check `json:"checks,omitempty"`
	Replay *telemetry.Replay `json:"replay,omitempty"`
	// ReplayBefore is that of the checks as proposed, if they were narrowed.
	ReplayBefore *telemetry.Replay `json:"replay_before_dissent,omitempty"`
	// Edits are the lines that it changes, where it does not add its text.
	Edits []telemetry.Edit `json:"edits,omitempty"`
	// Lifts are the checks that it takes out.
	Lifts []telemetry.Check `json:"lifts,omitempty"`
	// Remedy identifies the playbook draft that the package grew from, from week to week.
	Remedy string `json:"remedy,omitempty"`
	// Domain is what the voters' believability is kept under.
	Domain string `json:"domain"`
	// Unsupported are figures in the package's text that its evidence does not hold.
	Unsupported []string `json:"unsupported,omitempty"`

	Disposition  Disposition   `json:"disposition"`
	Behind       int           `json:"behind,omitempty"` // the package that a deferred one waits for
	Examinations []Examination `json:"examinations,omitempty"`
	// Unvoted says why code dropped the package with no vote, if it did.
	Unvoted  string  `json:"unvoted,omitempty"`
	Answer   *Answer `json:"answer,omitempty"`
	Control  *Tally  `json:"control_vote,omitempty"`
	Vote     *Tally  `json:"vote,omitempty"`
	Minority *Vote   `json:"minority,omitempty"`
}

// Metric is how a package will be judged. Value is the baseline, which code fills in.
type Metric struct {
	telemetry.Metric
	Baseline   int `json:"baseline"`
	Target     int `json:"target"`
	WindowDays int `json:"window_days"`
	ReviewDays int `json:"review_days"`
}

func (m Metric) String() string {
	return fmt.Sprintf("%s, from %d to %d %s, over the %s after it is applied", m.Name, m.Baseline, m.Target, m.per(), days(m.ReviewDays))
}

func (m Metric) per() string {
	if m.WindowDays == 7 {
		return "a week"
	}
	return "in " + days(m.WindowDays)
}

func days(n int) string {
	if n%7 == 0 {
		return count(n/7, "week")
	}
	return count(n, "day")
}

// ObjectionKind is the sort of flaw that an objection names.
type ObjectionKind string

// The kinds of objection.
const (
	UnverifiedAssumption ObjectionKind = "unverified assumption"
	LinkedSignals        ObjectionKind = "linked signals"
	SymptomNotCause      ObjectionKind = "symptom not cause"
	WeakEvidence         ObjectionKind = "weak evidence"
	FaultyInstrument     ObjectionKind = "faulty instrument"
	SideEffect           ObjectionKind = "side effect"
)

// Severity is how much an objection weighs.
type Severity string

// The severities.
const (
	Minor Severity = "minor"
	Major Severity = "major"
)

// Source says who objected.
type Source string

// The sources of objections.
const (
	FromSeat   Source = "seat"
	FromChecks Source = "checks"
)

// An Objection is the case against one package, word for word.
type Objection struct {
	Package  int           `json:"package"`
	Source   Source        `json:"source"`
	Kind     ObjectionKind `json:"kind"`
	Severity Severity      `json:"severity"`
	Text     string        `json:"text"`
	Facts    []string      `json:"facts"`
	// Status is what code made of it, and Ruling why.
	Status ObjectionStatus `json:"status"`
	Ruling string          `json:"ruling,omitempty"`
	// Tallied is set where code put the seat's answers about cases and stops into words.
	Tallied bool `json:"from_answers,omitempty"`
	// Private is set where its text quotes a conversation.
	Private bool `json:"private,omitempty"`
	// Check is what would settle the objection.
	Check       string   `json:"check"`
	Unsupported []string `json:"unsupported,omitempty"`
	// Refutes is set where code has shown that the package should not be adopted.
	Refutes bool `json:"refutes,omitempty"`
}

// Response is how the strategist meets an objection.
type Response string

// The responses.
const (
	Amend    Response = "amend"
	Postpone Response = "defer"
	Withdraw Response = "drop"
	Rebut    Response = "rebut"
)

// An Answer is the strategist's reply to the seat.
type Answer struct {
	Response Response `json:"response"`
	// Text is empty only in an earlier version's run, where the answer was a stock sentence added to the change.
	Text        string   `json:"text"`
	Behind      int      `json:"behind,omitempty"`
	Unsupported []string `json:"unsupported,omitempty"`
}

// A Reflection is one member's reading of the week.
type Reflection struct {
	Member      string   `json:"member"`
	Text        string   `json:"text"`
	Facts       []string `json:"facts"`
	Unsupported []string `json:"unsupported,omitempty"`
	// Routine is set where the member took the cases that it read for routine, and Quote is the case that it went by, word for word.
	Routine bool   `json:"routine,omitempty"`
	Quote   string `json:"quote,omitempty"`
}

// ObjectionsTo returns the objections to a package: the seat's first, then those of the checks.
func (r Result) ObjectionsTo(number int) []Objection {
	return slices.DeleteFunc(slices.Clone(r.Objections), func(o Objection) bool { return o.Package != number })
}

// Adopted returns the numbers of the packages that are recommended.
func (r Result) Adopted() []int {
	var numbers []int
	for _, p := range r.Packages {
		if p.Disposition == Adopt {
			numbers = append(numbers, p.Number)
		}
	}
	return numbers
}

// UnsupportedBefore has the figures to mark in the text as it was before dissent.
func (p Package) UnsupportedBefore() []string {
	if p.Answer == nil {
		return p.Unsupported
	}
	return slices.Concat(p.Unsupported, p.Answer.Unsupported)
}

// Swayed reports whether the dissent changed the package's outcome. It counts only those
// who cast both votes, since a call that failed in one of them is no work of the seat's.
func (p Package) Swayed() bool {
	if p.Control == nil || p.Vote == nil || p.Control.Outcome == p.Vote.Outcome {
		return false
	}
	return len(p.Control.Absent)+len(p.Vote.Absent) == 0 || p.Control.among(*p.Vote).Outcome != p.Vote.among(*p.Control).Outcome
}

// Heading is the disposition in capitals, as in "DEFER behind 2".
func (p Package) Heading() string {
	heading := strings.ToUpper(string(p.Disposition))
	if p.Behind > 0 {
		heading += fmt.Sprintf(" behind %d", p.Behind)
	}
	return heading
}

// Instruction says what to do with the package's change.
func (p Package) Instruction() string {
	switch p.Action {
	case AddRule:
		return "Paste into the agents' instructions"
	case RemoveRule:
		return "Remove from the agents' instructions"
	case Enforce:
		return "Enforce"
	case RemoveCheck:
		return "Stop enforcing"
	case EditRule:
		return "Change in the agents' instructions"
	case Tune:
		return "Add to dissonance's settings"
	case Record:
		return "Paste into the agents' instructions, so that it gets measured"
	}
	if p.Disposition == Contested { // one of a tied council's
		return "The position"
	}
	return "Recommended"
}

// Replayed says in a sentence what the package's checks would have done. It is empty where it has none.
func (p Package) Replayed() string {
	r := p.Replay
	switch {
	case r == nil:
		return ""
	case r.Occasions == 0 && slices.ContainsFunc(p.Checks, telemetry.Check.NeedsConversation):
		return "Git does not show what agents ran, and no conversation held an occasion for it."
	case r.Occasions == 0:
		return "Nothing in the history was an occasion for it."
	}
	text := fmt.Sprintf("%s in %s over %s", count(r.Stops, "stop"), count(r.Occasions, "occasion"), days(len(r.Windows)*p.Metric.WindowDays))
	if was := p.ReplayBefore; was != nil {
		text += fmt.Sprintf(", down from %d", was.Stops)
	} else if last := len(r.Windows) - 1; last >= 0 {
		text += fmt.Sprintf(", %d of %d in this window", r.Windows[last].Stops, r.Windows[last].Occasions)
	}
	if !p.Traceable() {
		return text + ". Its stops are commits and its cases are not, so the replay cannot tell which of them it would have spared."
	}
	text += fmt.Sprintf(". It would have caught %d of the cases", r.CasesCaught)
	if r.Untroubled > 0 {
		text += ", and no case followed " + count(r.Untroubled, "stop")
	}
	return text + "."
}

// Traceable reports whether a replay can tell which stops the cases followed. It cannot tie a message to a commit.
func (p Package) Traceable() bool {
	return p.Replay == nil || len(p.Replay.Stopped) == 0 || slices.ContainsFunc(p.Cases, func(c telemetry.Case) bool { return c.Commit != "" }) ||
		slices.ContainsFunc(p.Replay.Stopped, func(stop telemetry.Stop) bool { return stop.Conversation != "" })
}

// Unchecked reports whether the package adds a rule that no check can hold agents to.
func (p Package) Unchecked() bool { return p.Action == AddRule && len(p.Checks) == 0 }
