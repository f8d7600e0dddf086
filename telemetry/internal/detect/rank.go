package detect

import (
	"cmp"
	"math"
	"slices"

	"dissonance/configs"
	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
)

const maxPerKind = 3

// What one case costs a team, in commits.
const (
	costOfCall         = 0.25 // a tool call that had to be made again
	costOfCommit       = 1
	costOfInterruption = 3  // a person had to step in
	costOfReview       = 5  // rounds of review that led nowhere
	costOfRevert       = 10 // work was lost, and the main line was wrong meanwhile
)

// A ranked is a finding on its way to its place.
type ranked struct {
	Finding
	survey *Survey
	score  float64
	// joined are the findings that share its cure.
	joined []*ranked
}

// Find runs every detector on a window of a linked history, and ranks the findings by what they cost.
func Find(h *history.History, w history.Window, settings configs.Signals) (findings []Finding) {
	var list []*ranked
	for _, d := range All() {
		if d.Find == nil {
			continue
		}
		survey := newSurvey(d, h, w, settings)
		found := slices.DeleteFunc(d.Find(survey), func(f Finding) bool { return settings.Mutes(d.Kind, f.Subject) })
		for i, f := range count.First(found, maxPerKind) {
			f.Kind, f.Examples, f.Against = d.Kind, count.First(f.Examples, maxExamples), count.First(f.Against, 2)
			list = append(list, &ranked{Finding: f, survey: survey, score: d.score(f, i)})
		}
	}
	for _, r := range list {
		r.Decoys = decoysFor(r, list)
	}
	leads := join(list)
	slices.SortStableFunc(leads, func(a, b *ranked) int { return cmp.Compare(b.score, a.score) })
	for _, lead := range withoutEchoes(leads) {
		lead.Cures, lead.Joined = lead.survey.replay(lead.Cures, lead.troubles()), len(lead.joined)
		findings = append(findings, lead.Finding)
		for _, other := range lead.joined {
			other.Cures = nil
			findings = append(findings, other.Finding)
		}
	}
	return findings
}

// score weighs a finding that follows so many of its own kind. A kind's second adds less than another's first.
func (d Detector) score(f Finding, follows int) float64 {
	if d.ofCommits() && len(f.Cures) == 0 {
		f.Cost = costWithoutCure(d.Cost, f.Cases)
	}
	score := cmp.Or(f.Cost, d.Cost*float64(max(1, occurrences(f.Cases)))) * math.Pow(0.6, float64(follows))
	if f.Earlier != nil && !d.Standing {
		score *= 1 + max(-2, min(2, math.Log2(float64(f.Count+1)/(*f.Earlier+1))))/8
	}
	if f.Resolved != "" {
		score /= 2
	}
	return score
}

// join makes one of findings that share their cure, and returns those that lead. A written rule leads, and else the dearest.
func join(list []*ranked) (leads []*ranked) {
	enforces := func(r *ranked) float64 {
		if len(r.Cures) > 0 && r.Cures[0].Action == Enforce {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(list, func(a, b *ranked) int {
		return cmp.Or(cmp.Compare(enforces(b), enforces(a)), cmp.Compare(b.score, a.score))
	})
	for _, r := range list {
		if i := slices.IndexFunc(leads, func(lead *ranked) bool { return sharesCure(lead.Finding, r.Finding) }); i >= 0 {
			leads[i].joined, leads[i].score = append(leads[i].joined, r), leads[i].score+r.score
		} else {
			leads = append(leads, r)
		}
	}
	return leads
}

// troubles are the cases that a lead's checks are meant to end. A rule's breaks are its stops, so they count only where nothing else does.
func (r *ranked) troubles() (cases []check.Case) {
	if !slices.ContainsFunc(r.Cures, func(cure Cure) bool { return len(cure.Checks) > 0 }) {
		return nil
	}
	for _, other := range r.joined {
		cases = append(cases, other.survey.troubles(other.Finding)...)
	}
	if len(cases) == 0 || r.Cures[0].Action != Enforce {
		cases = append(cases, r.survey.troubles(r.Finding)...)
	}
	return cases
}
