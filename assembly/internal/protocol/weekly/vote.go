package weekly

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"dissonance/assembly/internal/playbook"
	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/run"
)

// vote puts the packages to the members in a shuffled order. Each vote is cast alone, in a fresh
// context that holds that one package. The control vote is the same with no objections, and nothing earlier.
func (a *assembly) vote(ctx context.Context, step string, objections []run.Objection, earlier []run.Tally) ([]run.Tally, error) {
	weights, err := protocol.Step(ctx, a.Clerk, "weights", func() ([][]float64, error) { return a.weights(), nil })
	if err != nil {
		return nil, err
	}
	return protocol.Step(ctx, a.Clerk, step, func() ([]run.Tally, error) {
		tallies := make([]run.Tally, len(a.proposals))
		for _, i := range a.Shuffled(step, len(a.proposals)) {
			p := a.proposals[i]
			if p.Unvoted != "" {
				continue
			}
			if i < len(earlier) && a.stands(earlier[i], p, objections[i]) {
				tallies[i] = earlier[i]
				tallies[i].Carried = true
				continue
			}
			if tallies[i], err = a.voteOn(ctx, step, p, objections, weights); err != nil {
				return nil, err
			}
		}
		return tallies, nil
	})
}

// stands reports whether a slight model's first vote is also its last. Asked again about the same
// rule, after a minor doubt that code has dealt with, it would differ only by chance.
func (a *assembly) stands(first run.Tally, p playbook.Proposal, o run.Objection) bool {
	settled := o.Tallied && o.Severity == run.Minor && (o.Kind == run.WeakEvidence || o.Status != run.Upheld)
	return a.cast.Members.Slight && settled && p.Answer == nil && len(first.Votes) > 0 && len(first.Absent) == 0
}

// voteOn polls the members on one package. A slight model's members seldom differ, so they
// are asked in turn, from another member on each package, until the rest could change nothing.
func (a *assembly) voteOn(ctx context.Context, step string, p playbook.Proposal, objections []run.Objection, weights [][]float64) (run.Tally, error) {
	poll := func(ctx context.Context, m int) (protocol.Ballot, error) {
		return a.poll(ctx, step, p, a.floor(p, objections, a.members[m]), a.weight(weights, p, m))
	}
	size, on := len(a.members), fmt.Sprintf("package %d", p.Number)
	if !a.cast.Members.Slight {
		ballots, err := protocol.Each(ctx, *a.cast.Members, size, poll)
		if err != nil {
			return run.Tally{}, err
		}
		return protocol.CountBallots(ballots, on)
	}
	var ballots []protocol.Ballot
	for turn := range size {
		b, err := poll(ctx, (p.Number-1+turn)%size)
		if err != nil {
			return run.Tally{}, err
		}
		ballots = append(ballots, b)
		var rest []string
		most := 0.0
		for later := turn + 1; later < size; later++ {
			m := (p.Number - 1 + later) % size
			rest, most = append(rest, a.members[m].Name), most+a.weight(weights, p, m)*protocol.Surest.Value()
		}
		if t, _ := protocol.CountBallots(ballots, on); 2*len(t.Votes) > size && t.Lead() > most {
			t.Spared = rest
			return t, nil
		}
	}
	return protocol.CountBallots(ballots, on)
}

// weights gives each member's believability on each package.
func (a *assembly) weights() [][]float64 {
	weights := make([][]float64, len(a.proposals))
	for i, p := range a.proposals {
		for _, m := range a.members {
			weights[i] = append(weights[i], a.cast.Believability(m.Name, p.Domain))
		}
	}
	return weights
}

// weight is a member's believability on a package. One that took another's place was not there when the weights were fixed.
func (a *assembly) weight(weights [][]float64, p playbook.Proposal, member int) float64 {
	if p.Number > len(weights) {
		return a.cast.Believability(a.members[member].Name, p.Domain)
	}
	return weights[p.Number-1][member]
}

// floor is what a member has before it when it votes on a package.
func (a *assembly) floor(p playbook.Proposal, objections []run.Objection, m member) view {
	v := view{Signal: p.Signal, Package: describe(p), Member: m}
	if objections != nil {
		v.Objection = a.quoteObjection(objections[p.Number-1])
		if p.Answer != nil {
			v.Answer = fmt.Sprintf("(%s) %s", p.Answer.Response, cmp.Or(run.Mark(p.Answer.Text, p.Answer.Unsupported), "The rule was amended to meet it, and now reads:"))
		}
	}
	return v
}

// poll takes one vote. Both votes of a member on a package use one seed, so that
// a difference between them comes from the dissent and not from sampling.
func (a *assembly) poll(ctx context.Context, step string, p playbook.Proposal, v view, believability float64) (protocol.Ballot, error) {
	type reply struct {
		Vote       run.Disposition     `json:"vote"`
		Confidence protocol.Confidence `json:"confidence"`
		Facts      protocol.Citations  `json:"facts"`
	}
	name := v.Member.Name
	pair := fmt.Sprintf("%d/%s", p.Number, name)
	got, err := protocol.Ask(ctx, a.Clerk, *a.cast.Members, protocol.Question[reply]{
		Key: step + "/" + pair, SeedKey: pair, Role: name, About: fmt.Sprintf("%s, package %d", name, p.Number),
		Text: a.toMembers("vote", v), Cuts: briefCuts, Tokens: 70,
		Choices: []protocol.Choice{protocol.OneOf(run.Adopt, run.Defer, run.Drop), protocol.Confidences(), a.factsOn(p)},
	})
	if f, failed := protocol.AsFailure(err); failed {
		return protocol.Ballot{Absence: &run.Absence{Name: name, Reason: f.Error()}}, nil
	}
	return protocol.Ballot{Vote: run.Vote{
		Member: name, Choice: got.Vote, Confidence: got.Confidence.Value(), Believability: believability, Facts: slices.Compact(got.Facts),
	}}, err
}

// hearMinority asks the strongest losing voter on each package for a reason. Only these votes are
// put into words, since words are what a slow machine pays for.
func (a *assembly) hearMinority(ctx context.Context, objections []run.Objection) error {
	type reply struct {
		Reason protocol.Sentence `json:"reason"`
	}
	reports, err := protocol.Step(ctx, a.Clerk, StepRecommend, func() ([]*run.Vote, error) {
		return protocol.Each(ctx, *a.cast.Members, len(a.proposals), func(ctx context.Context, i int) (*run.Vote, error) {
			p := a.proposals[i]
			if p.Vote == nil || p.Vote.StrongestLoser() == nil {
				return nil, nil
			}
			loser := p.Vote.StrongestLoser()
			v := a.floor(p, objections, a.members[slices.IndexFunc(a.members, func(m member) bool { return m.Name == loser.Member })])
			v.Choice = loser.Choice
			got, err := protocol.Ask(ctx, a.Clerk, *a.cast.Members, protocol.Question[reply]{
				Key: fmt.Sprintf("minority/%d", p.Number), Role: loser.Member, About: fmt.Sprintf("minority report, package %d", p.Number),
				Text: a.toMembers("minority", v), Cuts: briefCuts, Tokens: 90,
			})
			loser.Reason, loser.Unsupported = string(got.Reason), a.unsupported(p, loser.Facts, string(got.Reason))
			return loser, protocol.UnlessInvalid(err)
		})
	})
	for i, report := range reports {
		a.proposals[i].Minority = report
	}
	return err
}
