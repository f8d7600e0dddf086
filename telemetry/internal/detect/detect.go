// Package detect finds what deserves a team's time in its history. It is pure.
//
// One detector is one file, and one entry in [All]. It yields cases for any window. Its finding,
// the explanation of that finding and its figure in the follow-up are all taken from those cases,
// by code that knows no detector by name.
package detect

import (
	"cmp"
	"maps"
	"slices"

	"dissonance/configs"
	"dissonance/telemetry/internal/history"
)

//go:generate env DISSONANCE_TEST_RECORD=1 go test -count 1 -run TestSettingsKnowEveryKind

// All lists the detectors.
func All() []Detector {
	return []Detector{
		oversizedReverts(),
		revertWars(),
		hotSpots(),
		topics(),
		catchUps(),
		ciChains(),
		failingSteps(),
		flakyTests(),
		reworks(),
		sameBugs(),
		reviewLoops(),
		patchReleases(),
		recurringErrors(),
		corrections(),
		reportedFailures(),
		falseClaims(),
		repeatedRequests(),
		preferredCommands(),
		repeatedPhrases(),
		wrongTries(),
		brokenRules(),
		misleadingInstructions(),
		stuckTasks(),
		oscillatingTasks(),
		suspectTasks(),
		overload(),
		singleLineage(),
		noDeliberation(),
	}
}

// Named returns the detector of a kind of finding.
func Named(kind string) (Detector, bool) {
	all := All()
	if i := slices.IndexFunc(all, func(d Detector) bool { return d.Kind == kind }); i >= 0 {
		return all[i], true
	}
	return Detector{}, false
}

// Reads is the parts of a history that a detector's cases are found among. A follow-up loads no others.
type Reads int

// The parts of a history, beside its totals.
const (
	Commits Reads = 1 << iota
	Failures
	Rejections
	Deliberations
	Reviews
	Conversations
	Patches
	States
	Runs
)

// Any reports whether any of the parts is read.
func (r Reads) Any(parts Reads) bool { return r&parts != 0 }

// A Detector finds one kind of trouble.
type Detector struct {
	// Kind names its findings in reports and settings.
	Kind string
	// MinCases is how many cases a finding needs, unless settings say otherwise.
	MinCases int
	// Cost is what each conversation or commit among its cases costs the team, or a finding with no cases as a whole.
	Cost  float64
	Reads Reads
	// Work picks the events among which its cases could show, so that an idle week is not taken for a good one.
	Work history.Filter
	// Standing marks a lasting condition.
	Standing bool
	// Pooled marks a kind whose cure is for any subject, not only the one that set it off. Its figure
	// is then the cases of all the subjects that have enough for a finding.
	Pooled bool

	// Cases yields a window's cases in order of time, however few. The history is only read.
	Cases func(h *history.History, w history.Window) []Case
	// Level is set instead, for a condition that is read from totals. It gives a subject's
	// figure in a window, which is weighed against the usual length of one, and the other work there.
	Level func(h *history.History, subject string, w, usual history.Window) (figure, work int)
	// Find picks the subjects that deserve a finding, the strongest first, and words them.
	// A retired detector has none: it only measures the packages that were ratified for it.
	Find func(*Survey) []Finding
	// Off says why it cannot see in a window, as a clause, or nothing if it can.
	Off func(h *history.History, w history.Window) (why string)
	// Blind says why a window after a change could not show the cases that a subject had at its peak, or nothing if it could.
	Blind func(h *history.History, subject string, peak, w history.Window) (why string)
}

// Min is the number of cases that a finding needs.
func (d Detector) Min(settings configs.Signals) int {
	return cmp.Or(settings.MinCases[d.Kind], d.MinCases)
}

// File groups a window's cases by subject, less those that a person has called wrong.
func (d Detector) File(h *history.History, w history.Window, settings configs.Signals) map[string][]Case {
	filed := map[string][]Case{}
	if d.Cases != nil {
		for _, c := range d.Cases(h, w) {
			right, marked := h.Marks[d.key(c)]
			c.Confirmed = right
			if right || !marked {
				filed[c.Subject] = append(filed[c.Subject], c)
			}
		}
	}
	if d.Pooled {
		maps.DeleteFunc(filed, func(_ string, cases []Case) bool { return len(cases) < d.Min(settings) })
	}
	return filed
}

// Key is what a subject's cases are counted under.
func (d Detector) Key(subject string) string {
	if d.Pooled {
		return ""
	}
	return subject
}
