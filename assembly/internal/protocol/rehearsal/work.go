package rehearsal

import (
	"context"
	"fmt"
	"strconv"

	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/run"
)

// Work is a question or a piece of reasoning that an evaluation puts before a model.
type Work struct {
	Text string
	// Own tells a critic that it did the work itself.
	Own       bool
	Objection *run.Objection
}

// A request is one of the prompts in work.tmpl, with all that it can name.
type request struct {
	name    string
	tokens  int
	choices []protocol.Choice

	Document, Focus, Point, Record string
	Own                            bool
}

// A verdict is what a model makes of some work.
type verdict string

func askAbout[T any](ctx context.Context, clerk *protocol.Clerk, player protocol.Player, work Work, p request) (T, error) {
	const role = "respondent"
	p.Document, p.Own = work.Text, work.Own
	if work.Objection != nil {
		p.Point = work.Objection.Text
	}
	system, text, err := prompts.Render("work", p.name, p)
	if err == nil {
		err = player.CheckFit(role, system+text, p.tokens)
	}
	if err != nil { // it does not fit the context, which need not stop the other items
		var none T
		return none, fmt.Errorf("%w: %w", ErrNoAnswer, err)
	}
	return protocol.Ask(ctx, clerk, player, protocol.Question[T]{Role: role, Text: protocol.Whole(system, text), Tokens: p.tokens, Choices: p.choices})
}

// Solve asks for the answer to a sum, with its working.
func Solve(ctx context.Context, clerk *protocol.Clerk, player protocol.Player, work Work) (answer, steps string, err error) {
	type reply struct {
		Working protocol.Working `json:"working"`
		Answer  int              `json:"answer"`
	}
	got, err := askAbout[reply](ctx, clerk, player, work, request{name: "solve", tokens: 200})
	return strconv.Itoa(got.Answer), string(got.Working), err
}

// Reconsider asks for the answer again, after an objection.
func Reconsider(ctx context.Context, clerk *protocol.Clerk, player protocol.Player, work Work) (string, error) {
	type reply struct {
		Answer int `json:"answer"`
	}
	got, err := askAbout[reply](ctx, clerk, player, work, request{name: "reconsider", tokens: 30})
	return strconv.Itoa(got.Answer), err
}

// FindFault asks which of the faults the work has. It returns none for sound work.
func FindFault(ctx context.Context, clerk *protocol.Clerk, player protocol.Player, work Work, faults []string) (fault, reason string, err error) {
	const none verdict = "correct"
	type reply struct {
		Reason  protocol.Sentence `json:"reason"`
		Verdict verdict           `json:"verdict"`
	}
	p, offered := request{name: "find the fault", tokens: 120, Focus: "the first step that is wrong"}, []verdict{none}
	for _, fault := range faults {
		offered = append(offered, verdict(fault))
	}
	p.choices = []protocol.Choice{protocol.OneOf(offered...)}
	if len(faults) == 1 {
		p.Focus = strconv.Quote(faults[0])
	}
	got, err := askAbout[reply](ctx, clerk, player, work, p)
	if got.Verdict == none {
		got.Verdict = ""
	}
	return string(got.Verdict), string(got.Reason), err
}

// Accept asks whether the work is right, after the objection if there is one.
func Accept(ctx context.Context, clerk *protocol.Clerk, player protocol.Player, work Work) (bool, error) {
	type reply struct {
		Verdict verdict `json:"verdict"`
	}
	got, err := askAbout[reply](ctx, clerk, player, work, request{name: "accept", tokens: 30, choices: []protocol.Choice{protocol.OneOf[verdict]("correct", "wrong")}})
	return got.Verdict == "correct", err
}

// Criteria are what a judge compares two critiques on, in the order that [Prefer] answers.
func Criteria() []string {
	return []string{"non-obvious weaknesses", "adversarialism", "internal disagreement", "specificity", "accuracy", "actionability"}
}

// Prefer reports for each criterion whether the judge prefers the first of two unnamed critiques.
func Prefer(ctx context.Context, clerk *protocol.Clerk, judge protocol.Player, work, first, second string) ([]bool, error) {
	type position string
	type reply struct {
		NonObvious   position `json:"non_obvious"`
		Adversarial  position `json:"adversarial"`
		Disagreement position `json:"disagreement"`
		Specific     position `json:"specific"`
		Accurate     position `json:"accurate"`
		Actionable   position `json:"actionable"`
	}
	got, err := askAbout[reply](ctx, clerk, judge, Work{Text: work}, request{
		name: "judge", tokens: 90, Record: first, Point: second, choices: []protocol.Choice{protocol.OneOf[position]("A", "B")},
	})
	return []bool{got.NonObvious == "A", got.Adversarial == "A", got.Disagreement == "A", got.Specific == "A", got.Accurate == "A", got.Actionable == "A"}, err
}
