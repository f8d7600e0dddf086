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

// object gets the seat's objection to one package. The seat sees evidence and packages only.
// A seat of the team's own lineage makes a second pass, against its own first answer.
func (a *assembly) object(ctx context.Context, seat Player, p playbook.Proposal) (run.Objection, error) {
	objection, err := a.askSeat(ctx, seat, p, view{})
	if err == nil && seat.Tier == selector.InLineage {
		return a.askSeat(ctx, seat, p, view{Objection: objection.Text})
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

func (a *assembly) toSeat(seat Player, p playbook.Proposal, prompt string, v view) func(int) (string, string, error) {
	v.Roomy, v.Signal, v.Package = seat.Roomy, p.Signal, run.Mark(p.Change, p.Unsupported)
	if v.Others = titlesOf(a.beside(seat, p)); seat.Roomy { // a small model takes the target for a result
		v.Package = describe(p) + "\nProblem: " + run.Mark(p.Problem, p.Unsupported) + "\nTarget: " + p.Metric.String()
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

func seatQuestion[T any](a *assembly, seat Player, p playbook.Proposal, prompt string, v view, tokens int, choices ...choice) question[T] {
	about := prompt
	if prompt == "objection" && v.Objection != "" {
		about = "second pass"
	}
	return question[T]{
		key: fmt.Sprintf("%s/%s/%d/%s", StepDissent, seat.Model, p.Number, about), role: "seat", about: fmt.Sprintf("%s, package %d", about, p.Number),
		text: a.toSeat(seat, p, prompt, v), cuts: briefCuts, tokens: tokens, choices: choices,
	}
}

// weigh asks how grave the case against a package is, before the seat is told to make that case.
// Once it has argued against a rule, a small model calls every objection major.
func (a *assembly) weigh(ctx context.Context, seat Player, p playbook.Proposal, v view) (run.Severity, error) {
	type yesOrNo string
	type hunch struct {
		Answer yesOrNo `json:"answer"`
	}
	type judgement struct {
		Thoughts passage `json:"thoughts"`
		Answer   yesOrNo `json:"answer"`
	}
	var got judgement
	var err error
	if answers := oneOf[yesOrNo]("yes", "no"); seat.Roomy {
		got, err = ask(ctx, a.Session, seat, seatQuestion[judgement](a, seat, p, "first look", v, 60, answers))
	} else {
		var short hunch
		short, err = ask(ctx, a.Session, seat, seatQuestion[hunch](a, seat, p, "first look", v, 30, answers))
		got.Answer = short.Answer
	}
	if got.Answer == "no" {
		return run.Major, err
	}
	return run.Minor, err
}

func (a *assembly) askSeat(ctx context.Context, seat Player, p playbook.Proposal, v view) (run.Objection, error) {
	type reply struct {
		Objection passage   `json:"objection"`
		Flaw      flaw      `json:"flaw"`
		Facts     citations `json:"facts"`
		Check     sentence  `json:"check"`
	}
	severity, err := a.weigh(ctx, seat, p, v)
	if err != nil {
		return run.Objection{}, err
	}
	words, kinds := flaws()
	got, err := ask(ctx, a.Session, seat, seatQuestion[reply](a, seat, p, "objection", v, 220, citing(a.seatFacts(seat, p, 0).ids()), oneOf(words...)))
	if err != nil {
		return run.Objection{}, err
	}
	return run.Objection{
		Package: p.Number, Source: run.FromSeat, Kind: kinds[slices.Index(words, got.Flaw)], Severity: severity,
		Text: string(got.Objection), Facts: slices.Compact(got.Facts), Check: string(got.Check),
		Unsupported: a.unsupported(p, got.Facts, string(got.Objection), string(got.Check)),
	}, nil
}
