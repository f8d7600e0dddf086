package detect

import (
	"cmp"
	"hash/fnv"
	"slices"

	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
)

const (
	decoysPerFinding = 4
	// A decoy of fewer bytes is too easy to tell from a case.
	shortestDecoy = 12
)

// decoysFor picks excerpts of the same sort as a finding's cases that are none of them: half from other findings, where those have any, and the rest from the window's ordinary work.
func decoysFor(r *ranked, all []*ranked) (decoys []string) {
	if r.Question == "" || len(r.Cases) == 0 {
		return nil
	}
	ordinary := r.survey.ordinaryMessages()
	if r.Cases[0].Commit != nil {
		ordinary = r.survey.ordinaryCommits()
	}
	own, alike := map[string]bool{}, map[string]bool{}
	for _, c := range ordinary {
		alike[c.ID()] = true
	}
	for _, cases := range r.survey.Now {
		for _, c := range cases {
			own[c.ID()] = true
		}
	}
	var others []Case
	for _, other := range all {
		for _, c := range other.Cases {
			if other.Kind != r.Kind && !sharesCure(other.Finding, r.Finding) && alike[c.ID()] {
				others = append(others, c)
			}
		}
	}
	for i, pool := range [][]Case{others, ordinary} {
		slices.SortStableFunc(pool, func(a, b Case) int { return cmp.Compare(scatter(a), scatter(b)) })
		for _, c := range pool {
			if len(decoys) < (i+1)*decoysPerFinding/2 && !own[c.ID()] && len(c.Quote) >= shortestDecoy && !slices.Contains(decoys, c.Quote) {
				decoys = append(decoys, c.Quote)
			}
		}
	}
	return decoys
}

// scatter orders cases the same way every time, and by nothing that they show.
func scatter(c Case) uint32 {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(c.ID())) // a hash takes any write
	return hash.Sum32()
}

// ordinaryCommits lists the window's commits as if each were a case.
func (s *Survey) ordinaryCommits() (all []Case) {
	for _, k := range s.Log.In(s.Window) {
		if k.Kind == history.Committed {
			all = append(all, commitCase("", k))
		}
	}
	return all
}

// ordinaryMessages lists the openings of the window's messages as if each were a case.
func (s *Survey) ordinaryMessages() (all []Case) {
	for _, m := range messagesIn(s.History, s.Window) {
		all = append(all, m.caseOf("", m.First()))
	}
	return all
}

// Unexplained gives some of a window's messages and commits that are cases of no finding, in order of time.
func Unexplained(h *history.History, w history.Window, findings []Finding) (sample []Case) {
	const ofEachSort = 40
	explained := map[string]bool{}
	for _, f := range findings {
		for _, c := range f.Cases {
			explained[c.ID()] = true
		}
	}
	s := &Survey{History: h, Window: w}
	for _, sort := range [][]Case{s.ordinaryMessages(), s.ordinaryCommits()} {
		sort = slices.DeleteFunc(sort, func(c Case) bool {
			return explained[c.ID()] || len(c.Quote) < shortestDecoy || len(c.Quote) > longestExample
		})
		slices.SortStableFunc(sort, func(a, b Case) int { return cmp.Compare(scatter(a), scatter(b)) })
		sample = append(sample, count.First(sort, ofEachSort)...)
	}
	slices.SortStableFunc(sample, func(a, b Case) int { return a.Time.Compare(b.Time) })
	return sample
}
