package protocol

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"dissonance/assembly/internal/playbook"
	"dissonance/assembly/run"
	"dissonance/selector"
)

// dissented is what the dissent step leaves in the journal: one seat, and its objection to each package.
type dissented struct {
	Seat       run.Seat        `json:"seat"`
	Objections []run.Objection `json:"objections"`
}

func (a *assembly) dissent(ctx context.Context) ([]run.Objection, error) {
	done, err := Step(ctx, a.Session, StepDissent, func() (dissented, error) {
		if a.cast.RulesOnly {
			return dissented{Seat: run.Seat{Tier: selector.RulesOnly}}, nil
		}
		objections, err := fillSeat(ctx, a.Session, a.cast.Seats, func(seat Player) ([]run.Objection, error) {
			return each(ctx, seat, len(a.proposals), func(ctx context.Context, i int) (run.Objection, error) {
				return a.object(ctx, seat, a.proposals[i])
			})
		})
		return dissented{a.Result.Seat, objections}, err
	})
	if err != nil {
		return nil, err
	}
	a.Result.Seat = done.Seat
	return done.Objections, a.Save(ctx)
}

// fillSeat has the candidates try the seat's work in turn, until one does all of it.
// So one tier holds for every objection. Those who fail are put on the record.
func fillSeat[T any](ctx context.Context, s *Session, candidates []Player, work func(seat Player) (T, error)) (T, error) {
	record := &s.Result.Seat
	record.Replaced = nil
	var reasons []string
	for _, seat := range candidates {
		record.Model, record.Digest, record.Lineages, record.Tier = seat.Model, seat.Digest, seat.Lineages, seat.Tier
		var value T
		err := s.Save(ctx)
		if err == nil {
			value, err = work(seat)
		}
		f, failed := asFailure(err)
		if !failed {
			return value, err
		}
		s.Tell("%s gives up the seat: %s", seat.Model, f.reason)
		record.Replaced = append(record.Replaced, run.Absence{Name: seat.Model, Reason: f.reason})
		reasons = append(reasons, f.Error())
	}
	*record = run.Seat{Avoided: record.Avoided, Replaced: record.Replaced}
	var none T
	return none, fmt.Errorf("%w: %s", run.ErrSeatUnfilled, strings.Join(reasons, "; "))
}

// A flaw is a kind of objection in plain words. Offered the kinds' own names,
// a small model gives the same one whatever it has just written.
type flaw string

func flaws() ([]flaw, []run.ObjectionKind) {
	return []flaw{"it hinders good work", "it leaves the cause in place", "the count is misleading",
			"there are too few cases", "another package covers it", "it guesses at the cause"},
		[]run.ObjectionKind{run.SideEffect, run.SymptomNotCause, run.FaultyInstrument,
			run.WeakEvidence, run.LinkedSignals, run.UnverifiedAssumption}
}

type objectionReply struct {
	Objection passage      `json:"objection"`
	Flaw      flaw         `json:"flaw"`
	Severity  run.Severity `json:"severity"`
	Facts     citations    `json:"facts"`
	Check     sentence     `json:"check"`
}

// object gets the seat's objection to one package. The seat sees evidence and packages only.
// A seat of the team's own lineage makes a second pass, against its own first answer.
func (a *assembly) object(ctx context.Context, seat Player, p playbook.Proposal) (run.Objection, error) {
	objection, err := a.askSeat(ctx, seat, p, "objection", "")
	if err == nil && seat.Tier == selector.InLineage {
		return a.askSeat(ctx, seat, p, "second pass", objection.Text)
	}
	return objection, err
}

// seatFacts is the evidence that the seat sees of a package. A large model sees the rest of the week too.
func (a *assembly) seatFacts(seat Player, p playbook.Proposal, cut int) facts {
	list := a.about(p.Signal, roomFor(seat, cut))
	if seat.Roomy && cut == 0 {
		for _, f := range a.whole(roomFor(seat, cut)) {
			list = appendNew(list, f)
		}
	}
	return list
}

func (a *assembly) toSeat(seat Player, p playbook.Proposal, prompt, first string) func(int) (string, string, error) {
	v := view{Roomy: seat.Roomy, Signal: p.Signal, Package: describe(p), Objection: first}
	if seat.Roomy { // a small model takes the target for a result, and objects to the wrong package
		v.Others = titlesOf(a.beside(seat, p))
		v.Package += "\nProblem: " + run.Mark(p.Problem, p.Unsupported) + "\nTarget: " + p.Metric.String()
	}
	words, _ := flaws()
	for _, word := range words {
		v.Flaws = append(v.Flaws, string(word))
	}
	return func(cut int) (string, string, error) {
		v.Evidence = a.seatFacts(seat, p, cut).String()
		return render("seat", prompt, v)
	}
}

func (a *assembly) askSeat(ctx context.Context, seat Player, p playbook.Proposal, prompt, first string) (run.Objection, error) {
	citable := a.seatFacts(seat, p, 0).ids()
	words, kinds := flaws()
	got, err := ask(ctx, a.Session, seat, question[objectionReply]{
		key: fmt.Sprintf("%s/%s/%d/%s", StepDissent, seat.Model, p.Number, prompt), role: "seat", about: fmt.Sprintf("%s, package %d", prompt, p.Number),
		text: a.toSeat(seat, p, prompt, first),
		cuts: briefCuts, tokens: 220,
		choices: []choice{citing(citable), oneOf(run.Minor, run.Major), oneOf(words...)},
	})
	if err != nil {
		return run.Objection{}, err
	}
	return run.Objection{
		Package: p.Number, Source: run.FromSeat, Kind: kinds[slices.Index(words, got.Flaw)], Severity: got.Severity,
		Text: string(got.Objection), Facts: slices.Compact(got.Facts), Check: string(got.Check),
		Unsupported: a.unsupported(p, got.Facts, string(got.Objection), string(got.Check)),
	}, nil
}
