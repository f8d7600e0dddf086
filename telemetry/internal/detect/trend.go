package detect

import (
	"cmp"
	"slices"

	"dissonance/telemetry/internal/history"
)

const (
	minBaseline    = 20  // earlier commits that it takes to speak of a rise
	maxSharedCases = 0.5 // of its cases that a finding may share with a stronger one of its kind
)

// A trend is the commits of the window that share a file, folder or term, and how surprising their number is.
type trend struct {
	name     string
	now      []*history.Commit
	surprise float64
}

// A baseline is the commits of the earlier windows, against which a rise is told.
type baseline struct{ commits, windows, now int }

func (s *Survey) baseline() baseline {
	return baseline{s.totalBefore(history.Commits), s.covered(history.Commits), s.Total(s.Window, history.Commits)}
}

// level is an earlier count for one window.
func (b baseline) level(earlier int) float64 { return float64(earlier) / float64(b.windows) }

// expected is a count if it had kept its earlier level, or its earlier share of a busier window.
func (b baseline) expected(earlier int) float64 {
	return max(b.level(earlier), float64(earlier)*float64(b.now)/float64(b.commits))
}

// distinct orders trends by surprise and drops those that mostly repeat a stronger one's commits.
func distinct(trends []*trend) []*trend {
	slices.SortFunc(trends, func(a, b *trend) int {
		return cmp.Or(cmp.Compare(b.surprise, a.surprise), len(b.name)-len(a.name), cmp.Compare(a.name, b.name))
	})
	taken := map[*history.Commit]bool{}
	return slices.DeleteFunc(trends, func(t *trend) bool {
		shared := 0
		for _, k := range t.now {
			if taken[k] {
				shared++
			}
		}
		if float64(shared) >= maxSharedCases*float64(len(t.now)) {
			return true
		}
		for _, k := range t.now {
			taken[k] = true
		}
		return false
	})
}

// ofCommits reports whether a detector's cases are found in git alone.
func (d Detector) ofCommits() bool { return d.Reads&^Patches == Commits }

// withoutEchoes drops a finding on commits that mostly has those of a higher one, unless it brings a cure where that has none.
func withoutEchoes(leads []*ranked) (kept []*ranked) {
	for _, r := range leads {
		echoes := func(higher *ranked) bool {
			commits, shared := commitsOf(higher.Cases), 0
			for _, c := range r.Cases {
				if c.Commit != nil && slices.Contains(commits, c.Commit) {
					shared++
				}
			}
			return float64(shared) > maxSharedCases*float64(len(r.Cases)) && (len(higher.Cures) > 0 || len(r.Cures) == 0)
		}
		if len(r.joined) > 0 || !r.survey.detector.ofCommits() || !slices.ContainsFunc(kept, echoes) {
			kept = append(kept, r)
		}
	}
	return kept
}
