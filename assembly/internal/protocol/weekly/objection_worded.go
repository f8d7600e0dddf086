package weekly

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"dissonance/assembly/internal/playbook"
	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/run"
	"dissonance/selector"
	"dissonance/telemetry"
)

// A flaw is a kind of objection in plain words. Offered the kinds' own names,
// a small model gives the same one whatever it has just written.
type flaw string

func flaws() ([]flaw, []run.ObjectionKind) {
	return []flaw{"it hinders good work", "it leaves the cause in place", "the count is misleading",
			"there are too few cases", "another package covers it", "it guesses at the cause"},
		[]run.ObjectionKind{run.SideEffect, run.SymptomNotCause, run.FaultyInstrument,
			run.WeakEvidence, run.LinkedSignals, run.UnverifiedAssumption}
}

// wordObjection has the seat object in its own words. One of the team's own lineage makes a second pass, against its first answer.
func (a *assembly) wordObjection(ctx context.Context, seat protocol.Player, p playbook.Proposal) (run.Objection, error) {
	objection, err := a.askSeat(ctx, seat, p, view{}, false)
	if err == nil && !a.grounded(seat, p, objection) {
		objection, err = a.askSeat(ctx, seat, p, view{}, true)
	}
	if err == nil && !a.grounded(seat, p, objection) {
		return objection, errUngrounded
	}
	if err != nil || seat.Tier != selector.InLineage {
		return objection, err
	}
	second, err := a.askSeat(ctx, seat, p, view{Objection: objection.Text}, false)
	if err == nil && !a.grounded(seat, p, second) {
		return objection, nil
	}
	return second, err
}

var errUngrounded = errors.New("the objection cites nothing in the evidence")

// grounded reports whether an objection is about something in the package's evidence, and does more than echo the prompt.
func (a *assembly) grounded(seat protocol.Player, p playbook.Proposal, o run.Objection) bool {
	words, _ := flaws()
	echoes := playbook.Repeats(o.Text, p.Change) || playbook.Repeats(o.Text, fmt.Sprint(words)+" the rule")
	return !echoes && (playbook.Specific(o.Text, p.Signal) || playbook.Draws(o.Text, a.seatFacts(seat, p, 0).String()+"\n"+p.Change))
}

// nameWeakest is what an objection about nothing gives way to: the case that the seat doubts most.
func (a *assembly) nameWeakest(ctx context.Context, seat protocol.Player, p playbook.Proposal) (run.Objection, error) {
	type number int
	type reply struct {
		Case number `json:"case"`
	}
	o := run.Objection{Kind: run.WeakEvidence, Severity: run.Minor, Status: run.Untested, Text: "It was asked twice, and named nothing in the evidence."}
	if examples := roomFor(seat, 0).shown(p.Signal).Examples; len(examples) > 0 {
		var numbers []number
		var listing strings.Builder
		for i, example := range examples {
			numbers = append(numbers, number(i+1))
			fmt.Fprintf(&listing, "%d. %s\n", i+1, example.Text)
		}
		q := seatQuestion[reply](a, seat, p, "weakest", view{}, 30, protocol.OneOf(numbers...))
		q.Text = func(int) (string, string, error) {
			return prompts.Render("examiner", "weakest", excerpt{p.Change, strings.TrimSpace(listing.String())})
		}
		got, err := protocol.Ask(ctx, a.Clerk, seat, q)
		if err != nil {
			return o, err
		}
		example := examples[got.Case-1]
		o = weakest(example.Ref, example.Text)
		o.Private = example.Conversation != ""
	}
	o.Package, o.Source, o.Tallied, o.Facts = p.Number, run.FromSeat, true, []string{p.Signal.ID}
	return o, nil
}

// seatFacts is the evidence that the seat sees of a package. A large model sees the rest of the week too.
func (a *assembly) seatFacts(seat protocol.Player, p playbook.Proposal, cut int) facts {
	list := a.about(p.Signal, roomFor(seat, cut))
	if seat.Roomy && cut == 0 {
		for _, f := range a.whole(roomFor(seat, cut)) {
			list = appendNew(list, f)
		}
	}
	return list
}

func (a *assembly) toSeat(seat protocol.Player, p playbook.Proposal, prompt string, v view) func(int) (string, string, error) {
	v.Roomy, v.Signal, v.Package = seat.Roomy, p.Signal, run.Mark(p.Change, p.Unsupported)
	v.Others = titlesOf(a.beside(seat, p))
	if seat.Roomy { // a small model takes the target for a result
		v.Package = describe(p) + "\nProblem: " + run.Mark(p.Problem, p.Unsupported) + "\nTarget: " + p.Metric.String()
	}
	words, _ := flaws()
	for _, word := range words {
		v.Flaws = append(v.Flaws, string(word))
	}
	return func(cut int) (string, string, error) {
		v.Evidence = a.seatFacts(seat, p, cut).String()
		return prompts.Render("seat", prompt, v)
	}
}

func seatQuestion[T any](a *assembly, seat protocol.Player, p playbook.Proposal, prompt string, v view, tokens int, choices ...protocol.Choice) protocol.Question[T] {
	about := prompt
	if prompt == "objection" && v.Objection != "" {
		about = "second pass"
	}
	return protocol.Question[T]{
		Key: fmt.Sprintf("%s/%s/%d/%s", StepDissent, seat.Model, p.Number, about), Role: "seat", About: fmt.Sprintf("%s, package %d", about, p.Number),
		Text: a.toSeat(seat, p, prompt, v), Cuts: briefCuts, Tokens: tokens, Choices: choices,
	}
}

// weigh asks how grave the case against a package is, before the seat is told to make that case.
// Once it has argued against a rule, a small model calls every objection major.
func (a *assembly) weigh(ctx context.Context, seat protocol.Player, p playbook.Proposal, v view) (run.Severity, error) {
	type yesOrNo string
	type hunch struct {
		Answer yesOrNo `json:"answer"`
	}
	type judgement struct {
		Thoughts protocol.Passage `json:"thoughts"`
		Answer   yesOrNo          `json:"answer"`
	}
	var got judgement
	var err error
	if answers := protocol.OneOf[yesOrNo]("yes", "no"); seat.Roomy {
		got, err = protocol.Ask(ctx, a.Clerk, seat, seatQuestion[judgement](a, seat, p, "first look", v, 60, answers))
	} else {
		var short hunch
		short, err = protocol.Ask(ctx, a.Clerk, seat, seatQuestion[hunch](a, seat, p, "first look", v, 30, answers))
		got.Answer = short.Answer
	}
	if got.Answer == "no" {
		return run.Major, err
	}
	return run.Minor, err
}

// askSeat asks for an objection in the seat's own words. With again set, it is told that its last named nothing in the evidence.
func (a *assembly) askSeat(ctx context.Context, seat protocol.Player, p playbook.Proposal, v view, again bool) (run.Objection, error) {
	type reply struct {
		Objection protocol.Passage   `json:"objection"`
		Flaw      flaw               `json:"flaw"`
		Facts     protocol.Citations `json:"facts"`
		Check     protocol.Sentence  `json:"check"`
	}
	severity, err := a.weigh(ctx, seat, p, v)
	if err != nil {
		return run.Objection{}, err
	}
	words, kinds := flaws()
	prompt := map[bool]string{false: "objection", true: "objection again"}[again]
	got, err := protocol.Ask(ctx, a.Clerk, seat, seatQuestion[reply](a, seat, p, prompt, v, 220, protocol.Citing(a.seatFacts(seat, p, 0).ids()), protocol.OneOf(words...)))
	if err != nil {
		return run.Objection{}, err
	}
	if seat.AtChance {
		severity = run.Minor
	}
	return run.Objection{
		Package: p.Number, Source: run.FromSeat, Status: run.Untested, Private: !seat.Withheld && quotesTalk(p.Signal), Kind: kinds[slices.Index(words, got.Flaw)], Severity: severity,
		Text: string(got.Objection), Facts: slices.Compact(got.Facts), Check: string(got.Check),
		Unsupported: a.unsupported(p, got.Facts, string(got.Objection), string(got.Check)),
	}, nil
}

// quotesTalk reports whether a signal's examples are the text of conversations, which a model's words about it may repeat.
func quotesTalk(signal telemetry.Signal) bool {
	return slices.ContainsFunc(signal.Examples, func(e telemetry.Example) bool { return e.Conversation != "" })
}
