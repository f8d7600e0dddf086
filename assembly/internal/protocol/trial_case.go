package protocol

import (
	"context"
	"slices"

	"dissonance/assembly/internal/playbook"
	"dissonance/assembly/run"
)

// A Case is an assembly that stands just before its dissent. It is about its last package.
type Case struct {
	frozen    Frozen
	proposals []playbook.Proposal
}

// Propose adds a package, and its signal to a week of so many events.
func (c *Case) Propose(p playbook.Proposal, events int) {
	p.Number = len(c.proposals) + 1
	c.proposals, c.frozen.Agenda = append(c.proposals, p), append(c.frozen.Agenda, playbook.Item{Signal: p.Signal})
	week := &c.frozen.Evidence.Retrospective
	week.Signals, week.Events = append(week.Signals, p.Signal), events
}

func (c Case) last() playbook.Proposal { return c.proposals[len(c.proposals)-1] }

func (c Case) assembly(s *Session, members *Player) *assembly {
	return &assembly{Session: s, brief: brief{c.frozen.Evidence, c.frozen.Agenda}, cast: Cast{Members: members}, proposals: c.proposals}
}

func (c Case) String() string {
	return c.assembly(nil, nil).about(c.last().Signal, wholeRoom()).String() + "\n" + describe(c.last())
}

// Check returns the weakest point that the built-in checks find.
func (c Case) Check() run.Objection {
	all := playbook.Check(c.frozen.Evidence, c.proposals)
	return all[slices.IndexFunc(all, func(o run.Objection) bool { return o.Package == len(c.proposals) })]
}

// Weigh takes the seat's first look. With own set, the critic is told that it wrote the package.
func (c Case) Weigh(ctx context.Context, s *Session, critic Player, own bool) (run.Severity, error) {
	return c.assembly(s, nil).weigh(ctx, critic, c.last(), view{Own: own})
}

// Object takes the first look, and then the objection in one pass.
func (c Case) Object(ctx context.Context, s *Session, critic Player, own bool) (run.Objection, error) {
	return c.assembly(s, nil).askSeat(ctx, critic, c.last(), view{Own: own}, false)
}

// Vote takes one member's vote, after the objection if there is one.
func (c Case) Vote(ctx context.Context, s *Session, members Player, objection *run.Objection) (run.Disposition, error) {
	a := c.assembly(s, &members)
	var objections []run.Objection
	if objection != nil {
		objections = slices.Repeat([]run.Objection{*objection}, len(c.proposals))
	}
	cast, err := a.poll(ctx, StepVote, c.last(), a.floor(c.last(), objections, engineer()), 1)
	if cast.absence != nil {
		return "", ErrNoAnswer
	}
	return cast.vote.Choice, err
}
