package protocol

import (
	"context"
	"fmt"
	"strings"

	"dissonance/assembly/internal/playbook"
	"dissonance/assembly/run"
)

// answer has the strategist meet each objection, and amends the packages that it amends.
func (a *assembly) answer(ctx context.Context, objections []run.Objection) error {
	answered, err := Step(ctx, a.Session, StepAnswer, func() ([]playbook.Proposal, error) {
		return each(ctx, *a.cast.Members, len(a.proposals), func(ctx context.Context, i int) (playbook.Proposal, error) {
			p, err := a.answerOne(ctx, a.proposals[i], objections[i])
			return p, unlessInvalid(err)
		})
	})
	if err != nil {
		return err
	}
	a.proposals = answered
	for _, p := range a.proposals {
		if p.Answer == nil {
			a.Note(fmt.Sprintf("The strategist gave no valid answer to the objection to package %d.", p.Number))
		}
	}
	return nil
}

// move is a response as the strategist words it. Deferring names the other package: "defer behind 2".
type move string

func (a *assembly) moves(p playbook.Proposal) []move {
	moves := []move{move(run.Rebut), move(run.Withdraw)}
	if p.Action == run.AddRule || p.Action == run.Record {
		moves = append(moves, move(run.Amend))
	}
	for _, other := range a.proposals {
		if other.Number != p.Number {
			moves = append(moves, move(fmt.Sprintf("%s behind %d", run.Postpone, other.Number)))
		}
	}
	return moves
}

func (a *assembly) answerOne(ctx context.Context, p playbook.Proposal, objection run.Objection) (playbook.Proposal, error) {
	type reply struct {
		Response move     `json:"response"`
		Reason   sentence `json:"reason"`
	}
	v := view{Signal: p.Signal, Package: describe(p), Objection: quoteObjection(objection), Others: titlesOf(a.proposals, p.Number)}
	got, err := ask(ctx, a.Session, *a.cast.Members, question[reply]{
		key: fmt.Sprintf("%s/%d", StepAnswer, p.Number), role: strategist, about: fmt.Sprintf("package %d", p.Number),
		text: a.toMembers("answer", v), cuts: briefCuts, choices: []choice{oneOf(a.moves(p)...)}, tokens: 100,
	})
	if err != nil {
		return p, err
	}
	answer := run.Answer{Text: string(got.Reason), Unsupported: a.unsupported(p, objection.Facts, string(got.Reason))}
	_, _ = fmt.Sscanf(string(got.Response), "%s behind %d", &answer.Response, &answer.Behind) // only deferring has the number
	if answer.Response == run.Amend {
		change, err := a.amend(ctx, p, v)
		if err != nil {
			return p, err
		}
		p.Before, p.Change = p.Change, change
		p.Unsupported = a.unsupported(p, nil, p.Title, p.Problem, p.Change, p.Before)
	}
	p.Answer = &answer
	return p, nil
}

// amend returns the amended change. A large model writes it anew; a small one adds a sentence.
func (a *assembly) amend(ctx context.Context, p playbook.Proposal, v view) (string, error) {
	type reply struct {
		Text sentence `json:"text"`
	}
	rewrites := a.cast.Members.Roomy
	got, err := ask(ctx, a.Session, *a.cast.Members, question[reply]{
		key: fmt.Sprintf("%s/%d/amendment/%t", StepAnswer, p.Number, rewrites), role: strategist, about: fmt.Sprintf("amending package %d", p.Number),
		text: a.toMembers("amendment", v), cuts: briefCuts, tokens: 90,
		check: func(got reply) error {
			switch text := string(got.Text); {
			case text == p.Change || (!rewrites && playbook.Repeats(text, p.Change)):
				return fmt.Errorf("the rule says that already")
			case rewrites && !playbook.Specific(text, p.Signal):
				return fmt.Errorf("the rule no longer names anything in %s", p.Signal.ID)
			}
			return nil
		},
	})
	if rewrites {
		return string(got.Text), err
	}
	return p.Change + " " + strings.TrimSpace(string(got.Text)), err
}

func quoteObjection(o run.Objection) string {
	return fmt.Sprintf("(%s, %s) %s", o.Kind, o.Severity, run.Mark(o.Text, o.Unsupported))
}
