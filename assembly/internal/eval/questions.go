package eval

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"dissonance/assembly/internal/protocol/ondemand"
	"dissonance/assembly/internal/protocol/rehearsal"
	"dissonance/assembly/run"
)

// mostSamples bounds an arm that repeats itself until it has used another arm's tokens.
const mostSamples = 25

// compareCouncil sets a council of three against each of its models alone, and against one model that is given as many tokens.
func (b bench) compareCouncil(ctx context.Context) (run.Trial, error) {
	sums := b.sums()
	council, repeated := arm{name: "council", model: b.Seat.Model + ", " + b.Members.Model}, arm{name: "seat, majority of N", model: b.Seat.Model}
	var keys []string
	for i, q := range sums {
		m, err := b.attempt(b.label(council.name, i), 0, func() (mark, error) {
			result, err := rehearsal.Deliberate(ctx, b.Clerk, run.Council, ondemand.Motion{Text: q.question, Seats: 3}, b.Members, b.Seat)
			if err != nil {
				return mark{}, err
			}
			answer, plain := numberIn(result.Packages[0].Title, q.question)
			if !plain {
				return mark{failed: true}, nil
			}
			return q.mark(answer, ""), nil
		})
		if err != nil {
			return run.Trial{}, err
		}
		majority, err := b.majority(ctx, q, b.label(repeated.name, i), m.cost.Written)
		if err != nil {
			return run.Trial{}, err
		}
		council.marks, repeated.marks, keys = append(council.marks, m), append(repeated.marks, majority), append(keys, q.key)
	}
	seat, err := b.alone(ctx, "seat alone", b.Seat, sums)
	if err != nil {
		return run.Trial{}, err
	}
	members, err := b.alone(ctx, "members alone", b.Members, sums)
	if err != nil {
		return run.Trial{}, err
	}
	trial := trialOf(council, []arm{members, seat, repeated, council})
	trial.Baseline, trial.SameMistake = bestConstant(keys), sameMistake(members, seat)
	return trial, nil
}

// numberIn reads the answer in a sentence: its only number, or else the only one that is not the question's.
func numberIn(text, question string) (string, bool) {
	numbersOf := func(text string) (numbers []string) {
		for _, number := range regexp.MustCompile(`\d+(?:,\d{3})*(?:\.\d+)?`).FindAllString(text, -1) {
			numbers = append(numbers, strings.TrimSuffix(strings.ReplaceAll(number, ",", ""), ".0"))
		}
		return slices.Compact(slices.Sorted(slices.Values(numbers)))
	}
	numbers := numbersOf(text)
	if len(numbers) > 1 {
		numbers = slices.DeleteFunc(numbers, func(number string) bool { return slices.Contains(numbersOf(question), number) })
	}
	return strings.Join(numbers, ""), len(numbers) == 1
}

func (b bench) majority(ctx context.Context, q sum, label string, budget int) (mark, error) {
	samples, cost, err := repeat(budget, func(sample int) (mark, error) { return b.solve(ctx, b.Seat, q, label, sample) })
	var answers []string
	for _, m := range samples {
		answers = append(answers, m.answer)
	}
	m := mark{failed: true}
	if len(answers) > 0 {
		m = q.mark(commonest(answers), "")
	}
	m.cost = cost
	return m, err
}

// repeat takes samples, one at least, for as long as another brings the tokens written nearer to the budget. It returns the valid ones.
func repeat(budget int, take func(sample int) (mark, error)) (valid []mark, spent rehearsal.Cost, err error) {
	for n := 0; n == 0 || n < mostSamples && spent.Written+spent.Written/(2*n) < budget; n++ {
		m, err := take(n)
		if err != nil {
			return nil, spent, err
		}
		spent.Sent, spent.Written = spent.Sent+m.cost.Sent, spent.Written+m.cost.Written
		if !m.failed {
			valid = append(valid, m)
		}
	}
	return valid, spent, nil
}
