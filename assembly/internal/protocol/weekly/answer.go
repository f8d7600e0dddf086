package weekly

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"dissonance/assembly/internal/playbook"
	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/run"
)

// answer has the strategist meet each objection that leaves it something to do, and amends the packages that it amends.
func (a *assembly) answer(ctx context.Context, objections []run.Objection) error {
	answered, err := protocol.Step(ctx, a.Clerk, StepAnswer, func() ([]playbook.Proposal, error) {
		return protocol.Each(ctx, *a.cast.Members, len(a.proposals), func(ctx context.Context, i int) (playbook.Proposal, error) {
			if !a.needsAnswer(a.proposals[i], objections[i]) {
				return a.proposals[i], nil
			}
			p, err := a.answerOne(ctx, a.proposals[i], objections[i])
			return p, protocol.UnlessInvalid(err)
		})
	})
	if err != nil {
		return err
	}
	a.proposals = answered
	a.dropRefuted(false) // new wording may repeat a rule that the first did not
	for i, p := range a.proposals {
		if p.Answer == nil && a.needsAnswer(p, objections[i]) {
			a.Note(fmt.Sprintf("The strategist gave no valid answer to the objection to package %d.", p.Number))
		}
	}
	return nil
}

// needsAnswer is false where code has settled the objection, and where the only move is to leave the package as it is.
func (a *assembly) needsAnswer(p playbook.Proposal, o run.Objection) bool {
	moves, _ := a.moves(p, o)
	return p.Unvoted == "" && o.Status != run.Refuted && len(moves) > 1
}

// move is a response as the strategist words it: "rebut", "narrow A", "defer behind 2".
type move string

const narrow = "narrow"

// moves lists what the strategist may do. Any model may take a narrower check, which code has replayed. Only a large
// one rewords a rule, or drops one over a single case or stop: a small one's own sentences held wrong commands, or undid the rule.
func (a *assembly) moves(p playbook.Proposal, o run.Objection) (moves []move, narrowings string) {
	if o.Kind == run.SideEffect && (!o.Tallied || o.Status == run.Upheld) {
		for i, n := range p.Narrowings {
			moves = append(moves, move(fmt.Sprintf("%s %c", narrow, 'A'+i)))
			narrowings += fmt.Sprintf("%q: %s That makes %d stops in place of %d, and catches %d cases in place of %d.\n",
				moves[i], n.Says, n.Replay.Stops, p.Replay.Stops, n.Replay.CasesCaught, p.Replay.CasesCaught)
		}
	}
	if a.cast.Members.Roomy && p.Rewordable() {
		moves = append(moves, move(run.Amend))
	}
	moves = append(moves, move(run.Rebut))
	if a.cast.Members.Roomy || o.Severity == run.Major || !o.Tallied {
		moves = append(moves, move(run.Withdraw))
	}
	for _, other := range a.beside(*a.cast.Members, p) {
		if other.Unvoted == "" {
			moves = append(moves, move(fmt.Sprintf("%s behind %d", run.Postpone, other.Number)))
		}
	}
	return moves, strings.TrimSpace(narrowings)
}

// answerOne asks for the reason and the response in one reply, the reason first, so that the response follows from it.
func (a *assembly) answerOne(ctx context.Context, p playbook.Proposal, objection run.Objection) (playbook.Proposal, error) {
	type reply struct {
		Reason   protocol.Sentence `json:"reason"`
		Response move              `json:"response"`
	}
	moves, narrowings := a.moves(p, objection)
	v := view{
		Signal: p.Signal, Package: describe(p), Objection: a.quoteObjection(objection), Drafts: narrowings,
		MayPass: slices.Contains(moves, move(run.Withdraw)), MayReword: slices.Contains(moves, move(run.Amend)), Others: titlesOf(a.beside(*a.cast.Members, p)),
	}
	got, err := protocol.Ask(ctx, a.Clerk, *a.cast.Members, protocol.Question[reply]{
		Key: fmt.Sprintf("%s/%d/%s", StepAnswer, p.Number, moves[0]), Role: strategist, About: fmt.Sprintf("package %d", p.Number),
		Text: a.toMembers("answer", v), Cuts: briefCuts, Choices: []protocol.Choice{protocol.OneOf(moves...)}, Tokens: 110,
	})
	if err != nil {
		return p, err
	}
	answer := run.Answer{Text: string(got.Reason)}
	_, _ = fmt.Sscanf(string(got.Response), "%s behind %d", &answer.Response, &answer.Behind) // only deferring has the number
	switch answer.Response {
	case narrow:
		chosen := p.Narrowings[slices.Index(moves, got.Response)]
		p.Draft, p.Answer = p.Narrow(chosen), &run.Answer{Response: run.Amend, Text: chosen.Says}
		return p, nil
	case run.Amend:
		return a.reword(ctx, p, objection, v)
	}
	answer.Unsupported = a.unsupported(p, objection.Facts, answer.Text)
	p.Answer = &answer
	return p, nil
}

func (a *assembly) reword(ctx context.Context, p playbook.Proposal, objection run.Objection, v view) (playbook.Proposal, error) {
	type reply struct {
		Change protocol.Passage  `json:"change"`
		Reason protocol.Sentence `json:"reason"`
	}
	got, err := protocol.Ask(ctx, a.Clerk, *a.cast.Members, protocol.Question[reply]{
		Key: fmt.Sprintf("%s/%d/rewritten", StepAnswer, p.Number), Role: strategist, About: fmt.Sprintf("amending package %d", p.Number),
		Text: a.toMembers("amendment", v), Cuts: briefCuts, Tokens: 130,
		Check: func(got reply) error {
			if text := string(got.Change); text == p.Change || !p.KeptBy(text) {
				return fmt.Errorf("the rule must change, keep its commands and paths, quote nobody, and still name something in %s", p.Signal.ID)
			}
			return nil
		},
	})
	if err != nil {
		return p, err
	}
	// The figures of the text as it was are now part of the answer's record.
	doubtful := slices.Concat(a.unsupported(p, objection.Facts, string(got.Reason)), p.Unsupported)
	p.Answer = &run.Answer{Response: run.Amend, Text: string(got.Reason), Unsupported: slices.Compact(slices.Sorted(slices.Values(doubtful)))}
	p.Before, p.Change = p.Change, string(got.Change)
	p.Unsupported = a.unsupported(p, nil, p.Title, p.Problem, p.Change)
	return p, nil
}

// quoteObjection is an objection as the members read it, with what code made of it.
func (a *assembly) quoteObjection(o run.Objection) string {
	text := run.Mark(o.Text, o.Unsupported)
	if o.Private && a.cast.Members.Withheld {
		text = "Its words quote a conversation, and are withheld."
	}
	if o.Status == run.Upheld || o.Status == run.Refuted {
		text += fmt.Sprintf(" Code %s it: %s", o.Status, o.Ruling)
	}
	return fmt.Sprintf("(%s, %s) %s", o.Kind, o.Severity, text)
}
