package detect

import (
	"fmt"
	"math"
	"slices"

	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
)

// A reverted commit is oversized if it has at least minOversized files and
// is several times its second landing, or many times the median commit.
const (
	minOversized   = 10
	timesRelanding = 4
	timesMedian    = 15
)

// oversizedReverts finds reverted commits that were far larger than they needed to be.
func oversizedReverts() Detector {
	return Detector{Kind: "oversized-revert", MinCases: 1, Cost: costOfRevert, Reads: Commits, Work: history.Commits, Cases: oversized, Find: findOversized}
}

// oversized gives each such commit at the time of its revert. Its events are the commit, the revert, and a far smaller second landing.
func oversized(h *history.History, w history.Window) (cases []Case) {
	for _, revert := range h.Log.Reverts {
		target := revert.Target
		if !w.Contains(revert.Time) || target == nil || revert.Restores() || target.UndoneBy != revert || target.Size < minOversized {
			continue
		}
		c := commitCase("", target)
		c.Time, c.Source, c.Events = revert.Time, revert.Source, append(c.Events, &revert.Event)
		if again := h.Log.Relanding(revert); again != nil && again.Size > 0 && target.Size >= timesRelanding*again.Size {
			c.Events = append(c.Events, &again.Event)
		} else if float64(target.Size) < timesMedian*max(medianSize(h, false), 2) {
			continue
		}
		cases = append(cases, c)
	}
	return cases
}

func findOversized(s *Survey) []Finding {
	if len(s.Now[""]) < s.Min {
		return nil
	}
	f := s.finding("", "oversized reverted commits")
	var reverts []*history.Commit
	smallest, largest, relanded, fixes := math.MaxInt, 0, 0, true
	for _, c := range f.Cases {
		target := c.Commit
		reverts = append(reverts, target.UndoneBy)
		smallest, largest, fixes = min(smallest, target.Size), max(largest, target.Size), fixes && target.Fix
		text := fmt.Sprintf("%s: %d files, reverted: %s", target.Name(), target.Size, history.WithoutPulls(target.Title()))
		if again := c.Events[2:]; len(again) > 0 {
			relanded++
			text = fmt.Sprintf("%s: %d files, landed again with %d", target.Name(), target.Size, again[0].Size)
		}
		shown := example(&target.UndoneBy.Event, text)
		shown.Agent = target.Agent
		f.Examples = append(f.Examples, shown)
	}
	f.Files = nil // what a bulk commit happens to touch says nothing about it
	f.Cause, f.Threshold = bestReason(reverts), roundDown(smallest)
	f.Latest = example(&count.Last(reverts).Event, count.Last(reverts).Title())
	noun, were, sizes := "commit", "were", fmt.Sprintf("%d to %d", smallest, largest)
	if fixes {
		noun = "fix"
	}
	if f.Count == 1 {
		were = "was"
	}
	if smallest == largest {
		sizes = fmt.Sprint(largest)
	}
	f.Summary = fmt.Sprintf("%s of %s files %s reverted", count.Of(f.Count, noun), sizes, were)
	if relanded == f.Count {
		f.Summary += ", then landed again far smaller"
	} else if relanded > 0 {
		f.Summary += fmt.Sprintf(", and %d landed again far smaller", relanded)
	}
	f.Summary += fmt.Sprintf(". The median %s touches %s.", noun, count.Of(int(math.Round(medianSize(s.History, fixes))), "file"))
	f.Against = largeAndStayed(s, f.Threshold)
	f.Cures = []Cure{holdBackLargeMerges(f.Threshold)}
	return []Finding{f}
}

const compareDiff = "compare-diff"

func holdBackLargeMerges(files int) Cure {
	rule := fmt.Sprintf("Before you merge a branch, count its files with `git diff --name-only <base>...HEAD`. If there are %d or more "+
		"and its description does not account for them, rebuild it on a fresh branch from the current base with only the intended files.", files)
	return Cure{
		Name: compareDiff, Action: AddRule, Title: fmt.Sprintf("Hold back merges that touch %d or more files", files), Text: rule,
		Checks: []check.Check{{Kind: check.MaxFiles, Max: files - 1, Per: check.PerBranch, Rule: rule}},
		Weakness: Weakness{
			"unverified assumption",
			fmt.Sprintf("The rule takes size as the sign of a bad merge. A stale branch that touches fewer than %d files would pass it.", files),
			"Read the reverted commits and confirm that each undid files that the change was not meant to touch.",
		},
	}
}

// largeAndStayed gives the largest commits of the window at or over the threshold that were not reverted.
func largeAndStayed(s *Survey, threshold int) (examples []Example) {
	stayed := slices.DeleteFunc(slices.Clone(s.Log.In(s.Window)), func(k *history.Commit) bool {
		return k.Kind != history.Committed || k.Size < threshold || k.UndoneBy != nil
	})
	slices.SortStableFunc(stayed, func(a, b *history.Commit) int { return b.Size - a.Size })
	for _, k := range count.First(stayed, 2) {
		examples = append(examples, example(&k.Event, fmt.Sprintf("%d files, and it stayed", k.Size)))
	}
	return examples
}

// medianSize is the number of files in the history's median commit, or its median fix.
func medianSize(h *history.History, fixesOnly bool) float64 {
	type medians map[bool]float64
	return history.Once(h, func() medians {
		var all, fixes []float64
		for _, k := range h.Log.All {
			if k.Kind == history.Committed && k.Size > 0 {
				all = append(all, float64(k.Size))
				if k.Fix {
					fixes = append(fixes, float64(k.Size))
				}
			}
		}
		return medians{false: count.Median(all), true: count.Median(fixes)}
	})[fixesOnly]
}

// roundDown keeps a number's first digit: 44 gives 40, and 167 gives 100.
func roundDown(n int) int {
	if n < 10 {
		return n
	}
	return 10 * roundDown(n/10)
}
