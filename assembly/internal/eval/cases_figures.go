package eval

import (
	"cmp"
	"slices"

	"dissonance/assembly/internal/protocol/weekly"
	"dissonance/assembly/run"
)

// The arms that check cases.
const noSeat, selfCheck, theSeat, bothTogether = "no seat", "self-check", "seat", "both together"

// An outcome is what one arm made of one labelled case.
type outcome struct {
	truth, struck bool
	belief        float64
}

// A checker is an arm whose belief is the mean of some models'.
type checker struct {
	name     string
	models   []string
	outcomes []outcome
	void     int
}

func (c *checker) belief(item run.CaseItem) (mean float64) {
	for _, model := range c.models {
		mean += item.Beliefs[model] / float64(len(c.models))
	}
	return mean
}

// weigh strikes one finding's cases by the assembly's own rule.
func (c *checker) weigh(items []run.CaseItem) {
	var cases, decoys []float64
	places := map[string]int{}
	for _, item := range items {
		if _, seen := places[item.Excerpt]; item.Label == run.Decoy {
			decoys = append(decoys, c.belief(item))
		} else if !seen {
			places[item.Excerpt], cases = len(cases), append(cases, c.belief(item))
		}
	}
	struck := make([]bool, len(cases))
	if counted := false; len(c.models) > 0 {
		if struck, counted = weekly.Strikes(cases, decoys); !counted {
			c.void++
		}
	}
	for _, item := range items {
		if isLabelled(item) {
			c.outcomes = append(c.outcomes, outcome{item.Label == run.TrueCase, struck[places[item.Excerpt]], c.belief(item)})
		}
	}
}

func caseTrial(evidence Evidence, members, seat string) *run.CaseTrial {
	none, self, foreign := &checker{name: noSeat}, &checker{name: selfCheck, models: []string{members}}, &checker{name: theSeat, models: []string{seat}}
	both := &checker{name: bothTogether, models: []string{members, seat}}
	checkers := []*checker{none, self, foreign, both}
	trial := &run.CaseTrial{From: evidence.From, Members: members, Seat: seat, Findings: []run.CaseFinding{}}
	questions, unanswered := map[excerpt]bool{}, 0
	for _, f := range evidence.Findings {
		var answered []run.CaseItem
		for i, item := range f.Items {
			questions[f.excerpts[i]] = true
			_, first := item.Beliefs[members]
			if _, second := item.Beliefs[seat]; first && second {
				answered = append(answered, item)
			} else if isLabelled(item) {
				unanswered++
			}
		}
		for _, c := range checkers {
			c.weigh(answered)
		}
		trial.Findings = append(trial.Findings, f.CaseFinding)
	}
	evidence.Lack(unanswered, "a model gave no valid reply")
	trial.Missing, trial.NotMeasured = evidence.Missing, evidence.Why
	for _, o := range none.outcomes {
		trial.True, trial.False = trial.True+when(true, o.truth).hits, trial.False+when(true, !o.truth).hits
	}
	for _, c := range checkers {
		arm := run.CaseArm{Name: c.name, CaseRates: caseRates(c, nil), Void: c.void, Questions: len(questions) * len(c.models)}
		if len(c.models) == 1 {
			arm.Model = c.models[0]
		}
		trial.Arms = append(trial.Arms, arm)
	}
	for _, pair := range [][2]*checker{{foreign, self}, {both, self}, {both, foreign}} {
		trial.Contrasts = append(trial.Contrasts, run.CaseContrast{Arm: pair[0].name, Against: pair[1].name, CaseRates: caseRates(pair[0], pair[1])})
	}
	trial.Mistakes = mistakes(self.outcomes, foreign.outcomes)
	return trial
}

// caseRates gives an arm's figures, less another's if there is one.
func caseRates(arm, less *checker) run.CaseRates {
	var struck, kept []term
	var areas []func([]float64) (float64, bool)
	for i, c := range slices.DeleteFunc([]*checker{arm, less}, func(c *checker) bool { return c == nil }) {
		sign := float64(1 - 2*i)
		struck, kept, areas = append(struck, term{sign: sign}), append(kept, term{sign: sign}), append(areas, areaOf(c.outcomes))
		for _, o := range c.outcomes {
			struck[i].scores, kept[i].scores = append(struck[i].scores, when(!o.truth, o.struck)), append(kept[i].scores, when(o.truth, !o.struck))
		}
	}
	return run.CaseRates{Struck: estimate(struck...), Kept: estimate(kept...), Area: resample(len(arm.outcomes), func(weights []float64) (float64, bool) {
		area, defined := areas[0](weights)
		if less != nil {
			other, _ := areas[1](weights)
			area -= other
		}
		return area, defined
	})}
}

// areaOf is [protocol.Separation] with a weight for each case. It takes both true and false ones.
func areaOf(outcomes []outcome) func(weights []float64) (float64, bool) {
	order := make([]int, len(outcomes))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(outcomes[a].belief, outcomes[b].belief) })
	return func(weights []float64) (float64, bool) {
		var wins, trues, falses, tiedTrue, tiedFalse float64
		for n, i := range order {
			if outcomes[i].truth {
				tiedTrue += weights[i]
			} else {
				tiedFalse += weights[i]
			}
			if n+1 == len(order) || outcomes[order[n+1]].belief != outcomes[i].belief {
				wins += tiedTrue * (falses + tiedFalse/2)
				trues, falses, tiedTrue, tiedFalse = trues+tiedTrue, falses+tiedFalse, 0, 0
			}
		}
		return wins / max(1, trues*falses), trues*falses > 0
	}
}

// mistakes reckons true and false cases apart: two models that both lean to yes would otherwise seem to share a blind spot.
func mistakes(members, seat []outcome) run.Mistakes {
	type counts struct{ all, members, seat, both float64 }
	wrong := func(o outcome) float64 { return float64(when(true, o.belief >= 0.5 != o.truth).hits) }
	sum := func(weights []float64) (total counts, expected float64) {
		var byTruth [2]counts
		for i, w := range weights {
			c, a, b := &byTruth[when(true, seat[i].truth).hits], wrong(members[i]), wrong(seat[i])
			*c = counts{c.all + w, c.members + w*a, c.seat + w*b, c.both + w*a*b}
		}
		for _, c := range byTruth {
			total, expected = counts{total.all + c.all, total.members + c.members, total.seat + c.seat, total.both + c.both}, expected+c.members*c.seat/max(1, c.all)
		}
		return total, expected
	}
	total, expected := sum(evenly(len(seat)))
	return run.Mistakes{
		Members: int(total.members), Seat: int(total.seat), Both: int(total.both), Expected: round(expected),
		Excess: resample(len(seat), func(weights []float64) (float64, bool) {
			total, expected := sum(weights)
			return (total.both - expected) / max(1, total.all), total.all > 0
		}),
	}
}
