package run

import (
	"slices"

	"dissonance/telemetry"
)

// Work is what a package does to a project's files.
type Work struct {
	// Add and Remove are the text of a rule. In names the instructions files, where they are known.
	Add    string   `json:"add,omitempty"`
	Remove string   `json:"remove,omitempty"`
	In     []string `json:"in,omitempty"`
	// Edits are made in order. One with no old text puts its new text in as the line of its number.
	Edits []telemetry.Edit `json:"edits,omitempty"`
	// Checks go into the project's file of checks, and Lifts come out of it.
	Checks []telemetry.Check `json:"checks,omitempty"`
	Lifts  []telemetry.Check `json:"lifts,omitempty"`
}

// Work is empty for a package that changes dissonance's own settings, and for a council's memo.
func (p Package) Work() Work {
	w := Work{Edits: p.Edits, Checks: p.Checks, Lifts: p.Lifts}
	switch p.Action {
	case AddRule, Record:
		w.Add = p.Change
	case RemoveRule:
		w.Remove = p.Change
	}
	return w
}

// Empty reports whether there is nothing to do.
func (w Work) Empty() bool {
	return w.Add+w.Remove == "" && len(w.Edits)+len(w.Checks)+len(w.Lifts) == 0
}

// Reverse is the work that undoes this.
func (w Work) Reverse() Work {
	back := Work{Add: w.Remove, Remove: w.Add, In: w.In, Checks: w.Lifts, Lifts: w.Checks}
	for _, e := range slices.Backward(w.Edits) {
		back.Edits = append(back.Edits, telemetry.Edit{File: e.File, Line: e.Line, Old: e.New, New: e.Old})
	}
	return back
}

// Appliable reports whether any of the run's ratified packages changes the project, or before a decision, any package at all.
func (r Run) Appliable() bool {
	packages := r.Packages
	if r.Decision != nil {
		packages = r.Ratified()
	}
	return slices.ContainsFunc(packages, func(p Package) bool { return !p.Work().Empty() })
}

// IndexOfCheck finds the check that has c's id, or holds the same thing. It is -1 if none does.
func IndexOfCheck(checks []telemetry.Check, c telemetry.Check) int {
	c = c.WithID()
	fingerprint := c.Fingerprint()
	return slices.IndexFunc(checks, func(other telemetry.Check) bool { return other.ID == c.ID || other.Fingerprint() == fingerprint })
}
