package weekly

import (
	"context"
	"fmt"
	"slices"
	"time"

	"dissonance/assembly/internal/playbook"
	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/run"
	"dissonance/selector"
	"dissonance/telemetry"
)

// The steps of an assembly that follow its evidence, as the journal and the progress line name them.
const (
	StepReflection = "reflection"
	StepTriad      = "triad"
	StepControl    = "control vote"
	StepDissent    = "dissent"
	StepAnswer     = "answer"
	StepVote       = "vote"
	StepRecommend  = "recommendation"
)

const triadSize = 3

// tinySeat is the number of parameters below which a model mostly repeats its prompt.
const tinySeat = 1e9

// Frozen is what the evidence step leaves in the journal.
type Frozen struct {
	Evidence run.Evidence    `json:"evidence"`
	Agenda   []playbook.Item `json:"agenda"`
	// Unworded are findings for which code has no cure, and a member may word one.
	Unworded []playbook.Item `json:"unworded,omitempty"`
	// Unexplained are the excerpts in which a member may look for a finding of its own.
	Unexplained []telemetry.Case `json:"unexplained,omitempty"`
}

// Cast is who takes part in an assembly.
type Cast struct {
	// Members is nil where the playbook stands in for them.
	Members *protocol.Player
	// Seats are the seat and those who take over if it fails. With RulesOnly there are none.
	Seats     []protocol.Player
	RulesOnly bool
	// Reflectors is the most agents that reflect, and Budget the time that the run should take.
	Reflectors int
	Budget     time.Duration
	// Believability weighs a member's vote in a domain.
	Believability func(member, domain string) float64
	// Replay tries checks on the past, against the cases that they are meant to end.
	Replay func(ctx context.Context, checks []telemetry.Check, cases []telemetry.Case) (telemetry.Replay, error)
}

type assembly struct {
	*protocol.Clerk
	brief
	cast        Cast
	unworded    []playbook.Item
	unexplained []telemetry.Case
	members     []member
	proposals   []playbook.Proposal
}

func newAssembly(clerk *protocol.Clerk, frozen Frozen, cast Cast) *assembly {
	return &assembly{Clerk: clerk, brief: brief{frozen.Evidence, frozen.Agenda}, cast: cast, unworded: frozen.Unworded, unexplained: frozen.Unexplained}
}

// Assemble takes an assembly from its frozen evidence to a recommendation, in s.Result.
func Assemble(ctx context.Context, clerk *protocol.Clerk, frozen Frozen, cast Cast) error {
	a := newAssembly(clerk, frozen, cast)
	if cast.Members == nil {
		return a.withoutMembers(ctx)
	}
	if err := a.reflect(ctx); err != nil {
		return err
	}
	if err := a.propose(ctx); err != nil {
		return err
	}
	control, err := a.vote(ctx, StepControl, nil, nil)
	if err != nil {
		return err
	}
	objections, err := a.dissent(ctx)
	if err != nil {
		return err
	}
	if err := a.answer(ctx, objections); err != nil {
		return err
	}
	final, err := a.vote(ctx, StepVote, objections, control)
	if err != nil {
		return err
	}
	a.decide(control, final)
	if err := a.hearMinority(ctx, objections); err != nil {
		return err
	}
	a.recommend(objections)
	return nil
}

// withoutMembers lets the playbook propose. With no vote, a major objection leaves a package to the person.
func (a *assembly) withoutMembers(ctx context.Context) error {
	if err := a.propose(ctx); err != nil {
		return err
	}
	objections, err := a.dissent(ctx)
	if err != nil {
		return err
	}
	a.recommend(objections)
	for i := range a.Result.Packages {
		p := &a.Result.Packages[i]
		p.Disposition = run.Adopt
		if p.Unvoted != "" {
			p.Disposition = run.Drop
		} else if slices.ContainsFunc(a.Result.ObjectionsTo(p.Number), func(o run.Objection) bool { return o.Severity == run.Major }) {
			p.Disposition = run.Contested
		}
	}
	return nil
}

// decide reads each package's disposition off the two tallies. One that took another's place had no control vote.
func (a *assembly) decide(control, final []run.Tally) {
	a.Result.SeatEffect.Measured = true
	for i := range a.proposals {
		p := &a.proposals[i]
		if i < len(control) && len(control[i].Votes) > 0 {
			p.Control = &control[i]
		}
		p.Disposition = run.Drop
		if p.Unvoted != "" {
			continue
		}
		p.Vote, p.Disposition = &final[i], final[i].Outcome
		if p.Disposition == run.Defer && p.Answer != nil && p.Answer.Behind > 0 && final[p.Answer.Behind-1].Outcome == run.Adopt {
			p.Behind = p.Answer.Behind
		}
		for _, absent := range final[i].Absent {
			a.Note(fmt.Sprintf("The vote on package %d lacks %s: %s", p.Number, absent.Name, absent.Reason))
		}
	}
}

// recommend puts the packages on the record, with the built-in checks beside the seat's objections.
// The members never see those checks: the two votes then differ by the seat alone.
func (a *assembly) recommend(objections []run.Objection) {
	for _, p := range a.proposals {
		a.Result.Packages = append(a.Result.Packages, p.Package)
		if effect := &a.Result.SeatEffect; p.Changed() {
			effect.Changed, effect.Packages = true, append(effect.Packages, p.Number)
		}
	}
	all := slices.Concat(objections, playbook.Check(a.evidence, a.proposals))
	slices.SortStableFunc(all, func(x, y run.Objection) int { return x.Package - y.Package })
	a.Result.Objections = all
	if a.Result.Seat.Tier == selector.InLineage {
		a.Note("The seat shares a lineage with the team or the members, and so may share their blind spots.")
	}
	if m := a.cast.Members; m != nil && m.Slight {
		a.Note("The votes of a model as small as " + m.Model + " are weak evidence. Go by the findings and the objections.")
	}
	if slices.ContainsFunc(a.cast.Seats, func(p protocol.Player) bool {
		return p.Model == a.Result.Seat.Model && 0 < p.Parameters && p.Parameters < tinySeat
	}) {
		a.Note("A seat as small as " + a.Result.Seat.Model + " seldom says anything of use. `dissonance setup` gets a larger one.")
	}
	if slices.ContainsFunc(a.cast.Seats, func(p protocol.Player) bool { return p.Model == a.Result.Seat.Model && p.AtChance }) {
		a.Note(a.Result.Seat.Model + " did no better than chance at its audition, so its answers count for nothing. `dissonance setup` gets a model that passes.")
	}
	a.NoteShortened()
}

// A view is what the assembly's prompt templates can name. Each uses a part of it.
type view struct {
	Evidence    string
	Roomy       bool
	Member      member
	Reflections string
	Cases       string
	Signal      telemetry.Signal
	Drafts      string
	MayPass     bool
	MayReword   bool
	Package     string
	Others      string
	Objection   string
	Answer      string
	Choice      run.Disposition
	Flaws       []string
	// Own is set only in an evaluation, for self-critique.
	Own bool
}

// membersRoom is smaller for a slight model, which reads slowly and gets its cases with its group.
func (a *assembly) membersRoom(cut int) room {
	if a.cast.Members.Slight {
		cut++
	}
	return roomFor(*a.cast.Members, cut)
}

// toMembers renders a question whose system prompt all members share, so that a local server reads it once.
func (a *assembly) toMembers(name string, v view) func(int) (string, string, error) {
	return func(cut int) (string, string, error) {
		v.Roomy, v.Evidence = a.cast.Members.Roomy, a.whole(a.membersRoom(cut)).String()
		return prompts.Render("members", name, v)
	}
}

// factsOn are the ids that a vote on a package may cite. A small model is held to those that bear on it.
func (a *assembly) factsOn(p playbook.Proposal) protocol.Choice {
	room := a.membersRoom(0)
	if a.cast.Members.Roomy {
		return protocol.Citing(a.whole(room).ids())
	}
	return protocol.Citing(a.about(p.Signal, room).ids())
}

// unsupported returns the figures in a model's words about a package that the evidence does not hold.
func (a *assembly) unsupported(p playbook.Proposal, cited []string, words ...string) []string {
	const packageNumbers = "\n1 2 3"
	return run.Unsupported(a.supportFor(p.Signal, cited, words...)+packageNumbers, words...)
}
