package eval

import (
	"context"
	"slices"

	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/run"
)

// The arms that criticise single items.
const noCritic, selfCritique, sameLineage, foreignSeat, placebo, builtIn = "no critic", "self-critique", "same lineage", "foreign seat", "placebo", "built-in checks"

// sound is the key of an item with no flaw, and a critic's answer when it sees none.
const sound = "sound"

// A verdict is what a critic says of an item: sound, or the flaw that it names.
type verdict struct {
	answer    string
	objection run.Objection
}

// An item is a piece of work whose flaw, or lack of one, is known.
type item struct {
	key string
	// shown is the item as a judge reads it.
	shown string
	// criticise asks a model for its verdict. With own set, it is told that the work is its own.
	criticise func(ctx context.Context, critic protocol.Player, own bool) (verdict, error)
	// decide reports whether the members decide rightly, having heard the objection if there is one.
	decide func(ctx context.Context, objection *run.Objection) (bool, error)
	// checked is the verdict of the built-in checks, where they apply.
	checked *verdict
	// brief is set where critics say whether it is flawed, and not how.
	brief bool
}

func (it item) mark(v verdict) mark {
	objects := v.answer != sound
	return mark{
		found: when(it.key != sound, objects), alarms: when(it.key == sound, objects), right: when(!it.brief, v.answer == it.key),
		answer: v.answer, text: v.objection.Text,
	}
}

// A critic is an arm with the objections behind its marks. One that failed is nil.
type critic struct {
	arm
	verdicts []*verdict
}

func (c *critic) add(m mark, v *verdict) {
	c.marks, c.verdicts = append(c.marks, m), append(c.verdicts, v)
}

// compareCritics gives every critic the same items, and the same number of tokens for each.
func (b bench) compareCritics(ctx context.Context, items []item) (run.Trial, error) {
	self, kin, seat := &critic{arm: arm{name: selfCritique}}, &critic{arm: arm{name: sameLineage}}, &critic{arm: arm{name: foreignSeat}}
	turns := []turn{{self, b.Members}, {kin, b.kin()}, {seat, b.Seat}}
	if b.plan.Swap && b.set != Answers { // the swapped trial will ask this of the same items
		turns = append(turns, turn{&critic{arm: arm{name: selfCritique}}, b.Seat})
	}
	if err := b.takeTurns(ctx, turns, items); err != nil {
		return run.Trial{}, err
	}
	critics := append([]*critic{self, kin, seat}, b.withoutModels(items, seat)...)
	none, err := b.decide(ctx, items, critics)
	if err != nil {
		return run.Trial{}, err
	}
	arms := []arm{none}
	for _, c := range critics {
		arms = append(arms, c.arm)
	}
	var keys, shown []string
	for _, it := range items {
		if !it.brief {
			keys, shown = append(keys, it.key), append(shown, it.shown)
		}
	}
	trial := trialOf(seat.arm, arms)
	trial.Baseline, trial.SameMistake = bestConstant(keys), sameMistake(kin.arm, seat.arm)
	err = b.judgeTexts(ctx, &trial, shown, seat.arm, self.arm)
	return trial, err
}

// A turn is a critic and the model that plays it.
type turn struct {
	critic *critic
	player protocol.Player
}

// takeTurns goes model by model and then item by item, so that a local server loads each model and reads each item once.
func (b bench) takeTurns(ctx context.Context, turns []turn, items []item) error {
	for _, first := range turns {
		for i := len(first.critic.marks); i < len(items); i++ {
			for _, t := range turns {
				if t.player.Model != first.player.Model {
					continue
				}
				if err := b.criticise(ctx, t.critic, t.player, items[i], i); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (b bench) criticise(ctx context.Context, c *critic, player protocol.Player, it item, i int) error {
	var said *verdict
	m, err := b.attempt(b.label(c.name, i), 0, func() (mark, error) {
		v, err := it.criticise(ctx, player, c.name == selfCritique)
		if err == nil {
			said = &v
		}
		return it.mark(v), err
	})
	c.model = player.Model
	c.add(m, said)
	return err
}

// withoutModels returns the critics that cost no call: the seat's objections each moved to another item, and the built-in checks.
func (b bench) withoutModels(items []item, seat *critic) (critics []*critic) {
	inFull := min(b.plan.InFull, len(items))
	from := slices.Concat(b.derangement(0, inFull), b.derangement(inFull, len(items)))
	moved, checks := &critic{arm: arm{name: placebo}}, &critic{arm: arm{name: builtIn}}
	for i, it := range items {
		if v := seat.verdicts[from[i]]; v != nil && from[i] != i {
			moved.add(it.mark(*v), v)
		} else {
			moved.add(mark{failed: true}, nil)
		}
		if it.checked != nil {
			checks.add(it.mark(*it.checked), it.checked)
		}
	}
	critics = append(critics, moved)
	if len(checks.marks) > 0 {
		critics = append(critics, checks)
	}
	return critics
}

// derangement shuffles the numbers from first up to last in one cycle, so that none keeps its place.
func (b bench) derangement(first, last int) []int {
	order, moved := b.random().Perm(last-first), make([]int, last-first)
	for i, at := range order {
		moved[at] = first + order[(i+1)%len(order)]
	}
	return moved
}

// decide has the members decide on the first items alone and then after each critic. It returns the arm with no critic.
func (b bench) decide(ctx context.Context, items []item, critics []*critic) (arm, error) {
	none := arm{name: noCritic}
	decision := func(name string, i int, objection *run.Objection) (score, error) {
		m, err := b.attempt(b.label("decision after "+name, i), 0, func() (mark, error) {
			right, err := items[i].decide(ctx, objection)
			return mark{decided: when(true, right)}, err
		})
		return m.decided, err
	}
	for i, it := range items {
		none.marks = append(none.marks, it.mark(verdict{answer: sound}))
		if i >= b.plan.InFull {
			continue
		}
		before, err := decision(noCritic, i, nil)
		if err != nil {
			return none, err
		}
		none.marks[i].decided = before
		for _, c := range critics {
			if c.verdicts[i] == nil || before.of == 0 {
				continue
			}
			after, err := decision(c.name, i, &c.verdicts[i].objection)
			if err != nil {
				return none, err
			}
			m := &c.marks[i]
			m.decided, m.turnedRight, m.turnedWrong = after, when(after.of > 0, after.hits > before.hits), when(after.of > 0, after.hits < before.hits)
		}
	}
	return none, nil
}
