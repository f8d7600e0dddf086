package telemetry

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"
)

// A reverted commit is oversized if it has at least minOversized files and
// is several times its second landing, or many times the median commit.
const (
	minOversized   = 10
	timesRelanding = 4
	timesMedian    = 15
)

type oversized struct{ revert, again *commit }

func (l *commitLog) oversized() (cases []oversized) {
	usual := l.medianSize(false)
	for _, revert := range l.reverts {
		target := revert.target
		if target == nil || revert.restores() || target.undoneBy != revert || target.Size < minOversized {
			continue
		}
		if again := l.relanding(revert); again != nil && again.Size > 0 && target.Size >= timesRelanding*again.Size {
			cases = append(cases, oversized{revert, again})
		} else if float64(target.Size) >= timesMedian*max(usual, 2) {
			cases = append(cases, oversized{revert, nil})
		}
	}
	return cases
}

func (c *Census) oversizedReverts(log *commitLog) []Signal {
	var cases []oversized
	earlier := 0
	for _, found := range log.oversized() {
		if back := c.back(found.revert.Time); back == 0 {
			cases = append(cases, found)
		} else if back <= EarlierWindows {
			earlier++
		}
	}
	if len(cases) < c.minCases(OversizedRevert) {
		return nil
	}
	s := c.describeOversized(log, cases)
	s.Earlier = c.perWindow(earlier, commitsIn)
	return []Signal{s}
}

func (c *Census) describeOversized(log *commitLog, cases []oversized) Signal {
	var targets, reverts []*commit
	var examples []Example
	smallest, largest, relanded, fixes := math.MaxInt, 0, 0, true
	for _, o := range cases {
		target := o.revert.target
		targets, reverts = append(targets, target), append(reverts, o.revert)
		smallest, largest, fixes = min(smallest, target.Size), max(largest, target.Size), fixes && target.fix
		text := fmt.Sprintf("%s: %d files, reverted: %s", target.name(), target.Size, withoutPulls(target.title()))
		c.note(string(OversizedRevert), target.Event, o.revert.Event)
		if o.again != nil {
			c.note(string(OversizedRevert), o.again.Event)
			relanded++
			text = fmt.Sprintf("%s: %d files, landed again with %d", target.name(), target.Size, o.again.Size)
		}
		example := o.revert.example(text)
		example.Agent = target.Agent
		examples = append(examples, example)
	}
	s := newSignal(OversizedRevert, "", "oversized reverted commits", eventsOf(targets))
	s.Files = nil // what a bulk commit happens to touch says nothing about it
	s.Examples, s.Cause, s.Threshold = examples, bestReason(reverts), roundDown(smallest)
	s.Latest = last(reverts).example(last(reverts).title())
	noun, were, sizes := "commit", "were", fmt.Sprintf("%d to %d", smallest, largest)
	if fixes {
		noun = "fix"
	}
	if len(cases) == 1 {
		were = "was"
	}
	if smallest == largest {
		sizes = fmt.Sprint(largest)
	}
	s.Summary = fmt.Sprintf("%s of %s files %s reverted", plural(len(cases), noun), sizes, were)
	if relanded == len(cases) {
		s.Summary += ", then landed again far smaller"
	} else if relanded > 0 {
		s.Summary += fmt.Sprintf(", and %d landed again far smaller", relanded)
	}
	s.Summary += fmt.Sprintf(". The median %s touches %s.", noun, plural(int(math.Round(log.medianSize(fixes))), "file"))
	s.Against = c.largeAndStayed(log, s.Threshold)
	return s
}

// largeAndStayed gives the largest commits of the window at or over the threshold that were not reverted.
func (c *Census) largeAndStayed(log *commitLog, threshold int) []Example {
	var stayed []*commit
	for _, k := range log.all {
		if k.Kind == Commit && k.Size >= threshold && k.undoneBy == nil && c.window.Contains(k.Time) {
			stayed = append(stayed, k)
		}
	}
	slices.SortStableFunc(stayed, func(a, b *commit) int { return b.Size - a.Size })
	var examples []Example
	for _, k := range first(stayed, 2) {
		examples = append(examples, k.example(fmt.Sprintf("%d files, and it stayed", k.Size)))
	}
	return examples
}

func (l *commitLog) medianSize(fixesOnly bool) float64 {
	var sizes []float64
	for _, k := range l.all {
		if k.Kind == Commit && k.Size > 0 && (k.fix || !fixesOnly) {
			sizes = append(sizes, float64(k.Size))
		}
	}
	return median(sizes)
}

// roundDown keeps a number's first digit: 44 gives 40, and 167 gives 100.
func roundDown(n int) int {
	if n < 10 {
		return n
	}
	return 10 * roundDown(n/10)
}

// chains groups reverts by the change that they go back to.
func (l *commitLog) chains() map[string][]*commit {
	chains := map[string][]*commit{}
	for _, revert := range l.reverts {
		change, _ := revert.origin()
		key := changeKey(change.title()) // by subject, so that a change which lands again stays the same change
		if key == "" {
			key = change.ID
		}
		chains[key] = append(chains[key], revert)
	}
	return chains
}

// revertWars finds changes that were reverted again and again, the last time in the window.
func (c *Census) revertWars(log *commitLog) []Signal {
	chains := log.chains()
	var signals []Signal
	earlier := 0
	for _, key := range sortedKeys(chains) {
		chain := chains[key]
		if len(chain) < c.minCases(RevertWar) {
			continue
		}
		if c.window.Contains(last(chain).Time) {
			signals = append(signals, describeWar(chain))
		} else {
			earlier += len(chain)
		}
	}
	for i := range signals {
		signals[i].Earlier = c.perWindow(earlier, commitsIn)
	}
	slices.SortStableFunc(signals, func(a, b Signal) int { return b.Count - a.Count })
	return signals
}

func describeWar(chain []*commit) Signal {
	change, in := last(chain).origin()
	subject := cmp.Or(clip(withoutPulls(change.title()), 100), change.Label())
	s := newSignal(RevertWar, subject, "reverts of a change that goes back and forth", eventsOf(chain))
	state := map[bool]string{true: "in", false: "out"}
	s.Summary = fmt.Sprintf("One change was reverted back and forth: %s in %s over \"%s\" (%s).",
		plural(len(chain), "revert"), span(last(chain).Time.Sub(chain[0].Time)), subject, change.name())
	if change.Kind != Revert {
		s.Summary += " It ended up " + state[in] + "."
	}
	s.Cause = bestReason(chain)
	for _, revert := range chain {
		text := revert.title()
		if _, in := revert.origin(); change.Kind != Revert {
			text = fmt.Sprintf("%s UTC: %s %s", revert.Time.Format("Jan 2 15:04"), map[bool]string{true: "restored", false: "reverted"}[in], change.name())
		}
		if reason := bestReason([]*commit{revert}); reason != nil && reason.Text != s.Cause.Text {
			text += ": " + reason.Text
		}
		s.Examples = append(s.Examples, revert.example(text))
	}
	return s
}

func span(d time.Duration) string {
	switch {
	case d < 3*time.Hour:
		return plural(max(1, int(d.Minutes())), "minute")
	case d < 3*day:
		return plural(int(d.Hours()), "hour")
	}
	return plural(int(d/day), "day")
}
