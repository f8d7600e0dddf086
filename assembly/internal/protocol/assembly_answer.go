package protocol

import (
	"context"
	"fmt"
	"slices"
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

// move is a response as the strategist words it: "rebut", "amend A", "defer behind 2".
type move string

// moves lists what the strategist may do. A large model amends by writing the change anew. A small one
// adds a sentence from the playbook: those that it wrote itself held wrong commands, or undid the rule.
func (a *assembly) moves(p playbook.Proposal) (moves []move, amendments string) {
	if a.cast.Members.Roomy && (p.Action == run.AddRule || p.Action == run.Record) {
		moves = append(moves, move(run.Amend))
	} else {
		for i, text := range p.Amendments {
			moves = append(moves, move(fmt.Sprintf("%s %c", run.Amend, 'A'+i)))
			amendments += fmt.Sprintf("%q adds: %s\n", moves[i], text)
		}
	}
	moves = append(moves, move(run.Rebut), move(run.Withdraw))
	for _, other := range a.beside(*a.cast.Members, p) {
		moves = append(moves, move(fmt.Sprintf("%s behind %d", run.Postpone, other.Number)))
	}
	return moves, strings.TrimSpace(amendments)
}

func (a *assembly) answerOne(ctx context.Context, p playbook.Proposal, objection run.Objection) (playbook.Proposal, error) {
	type reply struct {
		Response move `json:"response"`
	}
	moves, amendments := a.moves(p)
	v := view{Signal: p.Signal, Package: describe(p), Objection: quoteObjection(objection), Drafts: amendments, Others: titlesOf(a.beside(*a.cast.Members, p))}
	got, err := ask(ctx, a.Session, *a.cast.Members, question[reply]{
		key: fmt.Sprintf("%s/%d/%s", StepAnswer, p.Number, moves[0]), role: strategist, about: fmt.Sprintf("package %d", p.Number),
		text: a.toMembers("answer", v), cuts: briefCuts, choices: []choice{oneOf(moves...)}, tokens: 50,
	})
	if err != nil {
		return p, err
	}
	var answer run.Answer
	_, _ = fmt.Sscanf(string(got.Response), "%s behind %d", &answer.Response, &answer.Behind) // only deferring has the number
	v.Answer = string(got.Response)
	change := p.Change
	switch {
	case answer.Response != run.Amend:
		answer.Text, err = a.giveReason(ctx, p, v)
	case amendments != "":
		change += " " + p.Amendments[slices.Index(moves, got.Response)]
	default:
		change, answer.Text, err = a.rewrite(ctx, p, v)
	}
	if err != nil {
		return p, err
	}
	answer.Unsupported = a.unsupported(p, objection.Facts, answer.Text)
	if change != p.Change {
		p.Before, p.Change = p.Change, change
		if amendments == "" { // the figures of the text as it was are now part of the answer's record
			answer.Unsupported = slices.Compact(slices.Sorted(slices.Values(slices.Concat(answer.Unsupported, p.Unsupported))))
			p.Unsupported = a.unsupported(p, nil, p.Title, p.Problem, p.Change)
		}
	}
	p.Answer = &answer
	return p, nil
}

func (a *assembly) giveReason(ctx context.Context, p playbook.Proposal, v view) (string, error) {
	type reply struct {
		Reason sentence `json:"reason"`
	}
	got, err := ask(ctx, a.Session, *a.cast.Members, question[reply]{
		key: fmt.Sprintf("%s/%d/reason/%s", StepAnswer, p.Number, v.Answer), role: strategist, about: fmt.Sprintf("the reason, package %d", p.Number),
		text: a.toMembers("reason", v), cuts: briefCuts, tokens: 90,
	})
	return string(got.Reason), err
}

func (a *assembly) rewrite(ctx context.Context, p playbook.Proposal, v view) (change, reason string, err error) {
	type reply struct {
		Change passage  `json:"change"`
		Reason sentence `json:"reason"`
	}
	got, err := ask(ctx, a.Session, *a.cast.Members, question[reply]{
		key: fmt.Sprintf("%s/%d/rewritten", StepAnswer, p.Number), role: strategist, about: fmt.Sprintf("amending package %d", p.Number),
		text: a.toMembers("amendment", v), cuts: briefCuts, tokens: 130,
		check: func(got reply) error {
			if text := string(got.Change); text == p.Change || !playbook.Specific(text, p.Signal) {
				return fmt.Errorf("the rule must change, and still name something in %s", p.Signal.ID)
			}
			return nil
		},
	})
	return string(got.Change), string(got.Reason), err
}

func quoteObjection(o run.Objection) string {
	return fmt.Sprintf("(%s, %s) %s", o.Kind, o.Severity, run.Mark(o.Text, o.Unsupported))
}
