package weekly

import (
	"context"
	"slices"

	"dissonance/assembly/internal/playbook"
	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/run"
)

// A Staged is an assembly that stands just before its dissent. It is about its last package.
type Staged struct {
	frozen    Frozen
	proposals []playbook.Proposal
}

// Propose adds a package, and its signal to a week of so many events.
func (c *Staged) Propose(p playbook.Proposal, events int) {
	p.Number = len(c.proposals) + 1
	c.proposals, c.frozen.Agenda = append(c.proposals, p), append(c.frozen.Agenda, playbook.Item{Signal: p.Signal})
	week := &c.frozen.Evidence.Retrospective
	week.Signals, week.Events = append(week.Signals, p.Signal), events
}

func (c Staged) last() playbook.Proposal { return c.proposals[len(c.proposals)-1] }

func (c Staged) assembly(clerk *protocol.Clerk, members *protocol.Player) *assembly {
	return &assembly{Clerk: clerk, brief: brief{c.frozen.Evidence, c.frozen.Agenda}, cast: Cast{Members: members}, proposals: c.proposals}
}

func (c Staged) String() string {
	return c.assembly(nil, nil).about(c.last().Signal, wholeRoom()).String() + "\n" + describe(c.last())
}

// Check returns the weakest point that the built-in checks find.
func (c Staged) Check() run.Objection {
	all := playbook.Check(c.frozen.Evidence, c.proposals)
	return all[slices.IndexFunc(all, func(o run.Objection) bool { return o.Package == len(c.proposals) })]
}

// Weigh takes the seat's first look. With own set, the critic is told that it wrote the package.
func (c Staged) Weigh(ctx context.Context, clerk *protocol.Clerk, critic protocol.Player, own bool) (run.Severity, error) {
	return c.assembly(clerk, nil).weigh(ctx, critic, c.last(), view{Own: own})
}

// Object takes the first look, and then the objection in one pass.
func (c Staged) Object(ctx context.Context, clerk *protocol.Clerk, critic protocol.Player, own bool) (run.Objection, error) {
	return c.assembly(clerk, nil).askSeat(ctx, critic, c.last(), view{Own: own}, false)
}

// Vote takes one member's vote, after the objection if there is one. With no valid vote there is no quorum.
func (c Staged) Vote(ctx context.Context, clerk *protocol.Clerk, members protocol.Player, objection *run.Objection) (run.Disposition, error) {
	a := c.assembly(clerk, &members)
	var objections []run.Objection
	if objection != nil {
		objections = slices.Repeat([]run.Objection{*objection}, len(c.proposals))
	}
	cast, err := a.poll(ctx, StepVote, c.last(), a.floor(c.last(), objections, engineer()), 1)
	if cast.Absence != nil {
		return "", protocol.ErrNoQuorum
	}
	return cast.Vote.Choice, err
}
