package detect

import (
	"slices"

	"dissonance/telemetry/internal/check"
)

// Action is the sort of change that a cure makes.
type Action string

// The actions, spelt as a package has them.
const (
	// AddRule adds Text to the instructions, and any Checks to the project's.
	AddRule Action = "add-rule"
	// Enforce adds Checks for a rule that is written already. Text only describes them.
	Enforce Action = "enforce-rule"
	// EditRule makes Edits to the instructions. Text only describes them.
	EditRule Action = "edit-rule"
	// Record adds Text to the instructions so that something gets measured.
	Record Action = "record"
)

// An Edit changes one line of a file.
type Edit struct {
	File string `json:"file"`
	Line int    `json:"line"`
	// Old is the whole line as it stands, and New what takes its place. An empty New removes the line.
	Old string `json:"old"`
	New string `json:"new"`
}

// A Weakness is the objection that a cure is known to invite.
type Weakness struct {
	// Kind is one of the kinds of objection, such as "side effect".
	Kind string
	// Text is the objection, and Test what would settle it.
	Text, Test string
}

// A Cure is what could be done about a finding. It names the real command, path or line, and quotes nobody.
type Cure struct {
	// Name tells it from the finding's other cures, and stays the same from week to week.
	Name   string
	Action Action
	Title  string
	Text   string
	Checks []check.Check
	Edits  []Edit
	// Keep is the share of the finding's cases that may remain if it works.
	Keep     float64
	Weakness Weakness

	// Replay is what its checks would have done, and Narrowings are the ways to make them stop less. The driver fills them in.
	Replay     *check.Replay
	Narrowings []Narrowing
}

// sharesCure reports whether two findings would be cured by one check, or by running the same command.
func sharesCure(a, b Finding) bool {
	if len(a.Cures) == 0 || len(b.Cures) == 0 {
		return false
	}
	for _, x := range a.Cures[0].Checks {
		for _, y := range b.Cures[0].Checks {
			overlap := slices.ContainsFunc(x.Commands, func(command string) bool { return slices.Contains(y.Commands, command) })
			if x.Fingerprint() == y.Fingerprint() || x.Kind == y.Kind && overlap {
				return true
			}
		}
	}
	return false
}

// troubles are a finding's cases in all five windows, as a replay takes them.
func (s *Survey) troubles(f Finding) (cases []check.Case) {
	for _, c := range slices.Concat(s.casesBefore(f.Subject), f.Cases) {
		trouble := check.Case{Time: c.Time, Conversation: c.Conversation}
		if c.Commit != nil {
			trouble.Commit = c.Commit.Commit
		}
		for _, k := range c.Repairs {
			trouble.Repairs = append(trouble.Repairs, k.Commit)
		}
		cases = append(cases, trouble)
	}
	return cases
}

// replay tries each cure's checks on the past, and drops a cure that it refutes: one whose checks were always kept, trouble or not.
func (s *Survey) replay(cures []Cure, troubles []check.Case) (standing []Cure) {
	for _, cure := range cures {
		if slices.ContainsFunc(cure.Checks, func(c check.Check) bool { return c.Validate() != nil }) {
			continue
		}
		cure.Checks = slices.Clone(cure.Checks)
		for i, c := range cure.Checks {
			cure.Checks[i] = c.WithID()
		}
		if len(cure.Checks) > 0 {
			cure.Replay = new(s.Evaluator().Replay(cure.Checks, s.Window.Since, s.Window.Until, troubles))
			cure.Narrowings = s.narrowings(cure, troubles)
		}
		if refuted := cure.Replay != nil && cure.Replay.Occasions > 0 && cure.Replay.Stops == 0; !refuted {
			standing = append(standing, cure)
		}
	}
	return standing
}
