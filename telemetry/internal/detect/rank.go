package detect

import (
	"cmp"
	"math"
	"slices"

	"dissonance/configs"
	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
)

const maxPerKind = 3

// Find runs every detector on a window of a linked history, and ranks the findings by harm and rise.
func Find(h *history.History, w history.Window, settings configs.Signals) []Finding {
	type scored struct {
		Finding
		score float64
	}
	var list []scored
	for _, d := range All() {
		if d.Find == nil {
			continue
		}
		found := slices.DeleteFunc(d.Find(newSurvey(d, h, w, settings)), func(f Finding) bool { return settings.Mutes(d.Kind, f.Subject) })
		for i, f := range count.First(found, maxPerKind) {
			f.Kind, f.Examples, f.Against = d.Kind, count.First(f.Examples, maxExamples), count.First(f.Against, 2)
			list = append(list, scored{f, d.score(f, i)})
		}
	}
	slices.SortStableFunc(list, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	findings := make([]Finding, len(list))
	for i, s := range list {
		findings[i] = s.Finding
	}
	return findings
}

// score weighs a finding that follows so many of its own kind. A kind's second adds less than another's first.
func (d Detector) score(f Finding, follows int) float64 {
	score := d.Harm * math.Pow(0.6, float64(follows))
	if f.Earlier != nil && !d.Standing {
		score *= 1 + max(-2, min(2, math.Log2(float64(f.Count+1)/(*f.Earlier+1))))/8
	}
	if f.Resolved != "" {
		score /= 2
	}
	return score
}
