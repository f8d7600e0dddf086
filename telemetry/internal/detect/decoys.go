package detect

import (
	"cmp"
	"hash/fnv"
	"slices"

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
	ordinary := r.survey.ordinaryLike(r.Cases[0])
	own := map[string]bool{}
	for _, cases := range r.survey.Now {
		for _, c := range cases {
			own[c.ID()] = true
		}
	}
	var others []Case
	for _, other := range all {
		for _, c := range other.Cases {
			if other.Kind != r.Kind && !sharesCure(other.Finding, r.Finding) && slices.ContainsFunc(ordinary, func(like Case) bool { return like.ID() == c.ID() }) {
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

// ordinaryLike lists the window's commits, or the openings of its messages, as if each were a case.
func (s *Survey) ordinaryLike(c Case) (all []Case) {
	if c.Commit != nil {
		for _, k := range s.Log.In(s.Window) {
			if k.Kind == history.Committed {
				all = append(all, commitCase("", k))
			}
		}
		return all
	}
	for _, m := range messagesIn(s.History, s.Window) {
		all = append(all, m.caseOf("", m.First()))
	}
	return all
}
