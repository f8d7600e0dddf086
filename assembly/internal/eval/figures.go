package eval

import (
	"errors"
	"maps"
	"slices"

	"dissonance/assembly/internal/protocol/rehearsal"
	"dissonance/assembly/run"
)

// A mark is how one arm did on one item. A failed call leaves every score empty, and so counts in no figure.
type mark struct {
	failed bool
	// found is over the item's flaws and alarms over its sound parts. right is the exact answer.
	found, alarms, right score
	// decided is the members' decision after the objection, and the other two how it differs from the one before.
	decided, turnedRight, turnedWrong score
	// answer is what is compared with the key, and text what a judge reads.
	answer, text string
	cost         rehearsal.Cost
}

// An arm is one way of going about every item of a set.
type arm struct {
	name, model string
	marks       []mark
}

// attempt runs one arm on one item. Where the model gives no valid reply, the mark says so and there is no error.
func (b bench) attempt(label string, sample int, work func() (mark, error)) (mark, error) {
	m, cost, err := rehearsal.Try(b.Clerk, label, sample, work)
	if errors.Is(err, rehearsal.ErrNoAnswer) {
		m, err = mark{failed: true}, nil
	}
	m.cost = cost
	return m, err
}

func (a arm) column(of func(mark) score) []score {
	scores := make([]score, len(a.marks))
	for i, m := range a.marks {
		scores[i] = of(m)
	}
	return scores
}

// columns are the scores that arms are compared on.
type columns struct{ found, alarms, right []score }

func (a arm) columns() columns {
	return columns{
		a.column(func(m mark) score { return m.found }), a.column(func(m mark) score { return m.alarms }), a.column(func(m mark) score { return m.right }),
	}
}

func (a arm) figures() run.Arm {
	c := a.columns()
	figures := run.Arm{
		Name: a.name, Model: a.model,
		Rates: run.Rates{
			Found: rate(c.found), FalseAlarms: rate(c.alarms), Right: rate(c.right), Score: estimate(term{1, c.found}, term{-1, c.alarms}),
		},
		Decided:     rate(a.column(func(m mark) score { return m.decided })),
		TurnedRight: rate(a.column(func(m mark) score { return m.turnedRight })),
		TurnedWrong: rate(a.column(func(m mark) score { return m.turnedWrong })),
	}
	for _, m := range a.marks {
		figures.PromptTokens, figures.OutputTokens = figures.PromptTokens+m.cost.Sent, figures.OutputTokens+m.cost.Written
		if m.failed {
			figures.Failed++
		}
	}
	return figures
}

// beside leaves out the items that the other arm failed on.
func (a arm) beside(other arm) arm {
	a.marks = slices.Clone(a.marks)
	for i, m := range other.marks {
		if m.failed {
			a.marks[i] = m
		}
	}
	return a
}

// contrast is one arm less another, on the items that both answered.
func contrast(first, second arm) run.Contrast {
	a, b := first.beside(second).columns(), second.beside(first).columns()
	return run.Contrast{Arm: first.name, Against: second.name, Rates: run.Rates{
		Found:       estimate(term{1, a.found}, term{-1, b.found}),
		FalseAlarms: estimate(term{1, a.alarms}, term{-1, b.alarms}),
		Right:       estimate(term{1, a.right}, term{-1, b.right}),
		Score:       estimate(term{1, a.found}, term{-1, a.alarms}, term{-1, b.found}, term{1, b.alarms}),
	}}
}

// trialOf gives each arm's figures, and sets the subject against each other arm.
func trialOf(subject arm, arms []arm) run.Trial {
	trial := run.Trial{Items: len(subject.marks)}
	for _, a := range arms {
		trial.Arms = append(trial.Arms, a.figures())
		if a.name != subject.name {
			trial.Contrasts = append(trial.Contrasts, contrast(subject, a))
		}
	}
	return trial
}

// sameMistake is how often two arms gave the same answer, where both were wrong.
func sameMistake(a, b arm) *run.Estimate {
	scores := make([]score, len(a.marks))
	for i, m := range a.marks {
		wrong := score{0, 1}
		scores[i] = when(m.right == wrong && b.marks[i].right == wrong, m.answer == b.marks[i].answer)
	}
	return rate(scores)
}

// bestConstant is the one answer that is right most often, and how often.
func bestConstant(keys []string) *run.Baseline {
	answer := commonest(keys)
	scores := make([]score, len(keys))
	for i, key := range keys {
		scores[i] = when(true, key == answer)
	}
	if right := rate(scores); right != nil {
		return &run.Baseline{Answer: answer, Right: *right}
	}
	return nil
}

// commonest returns the answer that is given most, and of equals the first.
func commonest(answers []string) string {
	counts := map[string]int{"": 0}
	for _, answer := range answers {
		counts[answer]++
	}
	most := slices.Max(slices.Collect(maps.Values(counts)))
	for _, answer := range answers {
		if counts[answer] == most {
			return answer
		}
	}
	return ""
}
