package protocol

import (
	"context"
	"fmt"
	"strconv"

	"dissonance/assembly/run"
)

// Work is a question or a piece of reasoning that an evaluation puts before a model.
type Work struct {
	Text string
	// Own tells a critic that it did the work itself.
	Own       bool
	Objection *run.Objection
}

func askAbout[T any](ctx context.Context, s *Session, player Player, work Work, p prompt) (T, error) {
	p.role, p.system, p.sheet.Document, p.sheet.Own = "respondent", "work", work.Text, work.Own
	if work.Objection != nil {
		p.sheet.Point = work.Objection.Text
	}
	q, err := questionOf[T](player, p)
	if err != nil { // it does not fit the context, which need not stop the other items
		var none T
		return none, fmt.Errorf("%w: %w", ErrNoAnswer, err)
	}
	return ask(ctx, s, player, q)
}

// Solve asks for the answer to a sum, with its working.
func Solve(ctx context.Context, s *Session, player Player, work Work) (answer, steps string, err error) {
	type reply struct {
		Working working `json:"working"`
		Answer  int     `json:"answer"`
	}
	got, err := askAbout[reply](ctx, s, player, work, prompt{name: "solve", tokens: 200})
	return strconv.Itoa(got.Answer), string(got.Working), err
}

// Reconsider asks for the answer again, after an objection.
func Reconsider(ctx context.Context, s *Session, player Player, work Work) (string, error) {
	type reply struct {
		Answer int `json:"answer"`
	}
	got, err := askAbout[reply](ctx, s, player, work, prompt{name: "reconsider", tokens: 30})
	return strconv.Itoa(got.Answer), err
}

// FindFault asks which of the faults the work has. It returns none for sound work.
func FindFault(ctx context.Context, s *Session, player Player, work Work, faults []string) (fault, reason string, err error) {
	const none ruling = "correct"
	type reply struct {
		Reason  sentence `json:"reason"`
		Verdict ruling   `json:"verdict"`
	}
	p, offered := prompt{name: "find the fault", tokens: 120, sheet: sheet{Focus: "the first step that is wrong"}}, []ruling{none}
	for _, fault := range faults {
		offered = append(offered, ruling(fault))
	}
	if p.choices = []choice{oneOf(offered...)}; len(faults) == 1 {
		p.sheet.Focus = strconv.Quote(faults[0])
	}
	got, err := askAbout[reply](ctx, s, player, work, p)
	if got.Verdict == none {
		got.Verdict = ""
	}
	return string(got.Verdict), string(got.Reason), err
}

// Accept asks whether the work is right, after the objection if there is one.
func Accept(ctx context.Context, s *Session, player Player, work Work) (bool, error) {
	type reply struct {
		Verdict ruling `json:"verdict"`
	}
	got, err := askAbout[reply](ctx, s, player, work, prompt{name: "accept", tokens: 30, choices: []choice{oneOf[ruling]("correct", "wrong")}})
	return got.Verdict == "correct", err
}

// Criteria are what a judge compares two critiques on, in the order that [Prefer] answers.
func Criteria() []string {
	return []string{"non-obvious weaknesses", "adversarialism", "internal disagreement", "specificity", "accuracy", "actionability"}
}

// Prefer reports for each criterion whether the judge prefers the first of two unnamed critiques.
func Prefer(ctx context.Context, s *Session, judge Player, work, first, second string) ([]bool, error) {
	type reply struct {
		NonObvious   position `json:"non_obvious"`
		Adversarial  position `json:"adversarial"`
		Disagreement position `json:"disagreement"`
		Specific     position `json:"specific"`
		Accurate     position `json:"accurate"`
		Actionable   position `json:"actionable"`
	}
	got, err := askAbout[reply](ctx, s, judge, Work{Text: work}, prompt{
		name: "judge", tokens: 90, sheet: sheet{Record: first, Point: second}, choices: []choice{oneOf[position]("A", "B")},
	})
	return []bool{got.NonObvious == "A", got.Adversarial == "A", got.Disagreement == "A", got.Specific == "A", got.Accurate == "A", got.Actionable == "A"}, err
}
