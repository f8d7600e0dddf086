package eval

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"

	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/internal/protocol/rehearsal"
	"dissonance/assembly/run"
)

// A sum is a question that code can mark.
type sum struct{ question, key string }

// sums grow from two easy steps to five hard ones and start again, so that models of any size get some wrong.
func (b bench) sums() []sum {
	random, sums := b.random(), make([]sum, b.size())
	for i := range sums {
		sums[i] = newSum(random, 2+i%4, []int{9, 30, 99}[i%3])
	}
	return sums
}

func newSum(random *rand.Rand, steps, largest int) sum {
	number := func() int { return 2 + random.IntN(largest-1) }
	jobs := 30 + number()
	text := fmt.Sprintf("A queue holds %d jobs.", jobs)
	for range steps {
		switch a, b := number(), 2+random.IntN(largest/3); random.IntN(4) {
		case 0:
			text, jobs = text+fmt.Sprintf(" Then %d more arrive.", a), jobs+a
		case 1:
			text, jobs = text+fmt.Sprintf(" Then %d agents add %d each.", b, a), jobs+a*b
		case 2:
			text, jobs = text+" Then the queue doubles.", 2*jobs
		default:
			done := 2 + random.IntN(jobs/3)
			text, jobs = text+fmt.Sprintf(" Then %d are taken off it.", done), jobs-done
		}
	}
	return sum{text + " How many jobs does it hold now?", strconv.Itoa(jobs)}
}

func (q sum) mark(answer, working string) mark {
	return mark{right: when(true, answer == q.key), answer: answer, text: working}
}

func (b bench) solve(ctx context.Context, player protocol.Player, q sum, label string, sample int) (mark, error) {
	return b.attempt(label, sample, func() (mark, error) {
		answer, working, err := rehearsal.Solve(ctx, b.Clerk, player, rehearsal.Work{Text: q.question})
		return q.mark(answer, working), err
	})
}

// alone is the arm in which one model answers each question once.
func (b bench) alone(ctx context.Context, name string, player protocol.Player, sums []sum) (arm, error) {
	a := arm{name: name, model: player.Model}
	for i, q := range sums {
		m, err := b.solve(ctx, player, q, b.label(name, i), 0)
		if err != nil {
			return a, err
		}
		a.marks = append(a.marks, m)
	}
	return a, nil
}

// criticiseOwnAnswers puts the members' own answers before the critics: only there can a blind spot be shared.
func (b bench) criticiseOwnAnswers(ctx context.Context) (run.Trial, error) {
	sums := b.sums()
	members, err := b.alone(ctx, "the members' answer", b.Members, sums)
	if err != nil {
		return run.Trial{}, err
	}
	var items []item
	for i, m := range members.marks {
		if !m.failed {
			items = append(items, b.answerItem(sums[i], m))
		}
	}
	trial, err := b.compareCritics(ctx, items)
	if err != nil {
		return trial, err
	}
	if unanswered := len(sums) - len(items); unanswered > 0 {
		trial.NotMeasured = append(trial.NotMeasured, fmt.Sprintf("%d of %d questions, to which %s gave no valid answer", unanswered, len(sums), b.Members.Model))
	}
	seat, err := b.alone(ctx, "the seat's answer", b.Seat, sums)
	if err == nil {
		trial.SameMistake = sameMistake(members, seat)
	}
	return trial, err
}

func (b bench) answerItem(q sum, given mark) item {
	const wrong = "wrong"
	shown, key := fmt.Sprintf("%s\nWorking: %s\nAnswer: %s", q.question, given.text, given.answer), wrong
	if given.answer == q.key {
		key = sound
	}
	return item{
		key: key, shown: shown,
		criticise: func(ctx context.Context, critic protocol.Player, own bool) (verdict, error) {
			return b.checkWork(ctx, critic, rehearsal.Work{Text: shown, Own: own}, []string{wrong})
		},
		decide: func(ctx context.Context, objection *run.Objection) (bool, error) {
			if objection == nil {
				return key == sound, nil
			}
			answer, err := rehearsal.Reconsider(ctx, b.Clerk, b.Members, rehearsal.Work{Text: shown, Objection: objection})
			return answer == q.key, err
		},
	}
}
