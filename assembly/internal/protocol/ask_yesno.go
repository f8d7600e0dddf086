package protocol

import (
	"context"
	"errors"
	"slices"
	"strings"

	"dissonance/assembly/internal/llm"
	"dissonance/assembly/run"
)

// oneTokenSuffix ends the key of a question that is answered in one token.
const oneTokenSuffix = "/token"

// A YesNo is a narrow question. Its text must end by asking for yes or no.
type YesNo struct {
	Key, Role, About string
	System, Prompt   string
}

// AskYesNo returns the player's belief that the answer is yes, from 0 to 1. That is the probability of
// the word where the server gives it, and else the plain answer, asked for as any other reply is.
func AskYesNo(ctx context.Context, clerk *Clerk, player Player, q YesNo) (float64, error) {
	if player.OneToken {
		if belief, given, err := believeInOneToken(ctx, clerk, player, q); given || err != nil {
			return belief, err
		}
	}
	type word string
	type reply struct {
		Answer word `json:"answer"`
	}
	got, err := Ask(ctx, clerk, player, Question[reply]{
		Key: q.Key, Role: q.Role, About: q.About, Tokens: 30, Choices: []Choice{OneOf[word]("yes", "no")},
		Text: Whole(q.System, q.Prompt+` Reply with one line of JSON, with the key "answer".`),
	})
	if got.Answer == "yes" {
		return 1, err
	}
	return 0, err
}

// believeInOneToken tries once, and again if that shows that the model must think.
// A model that has once begun with another word is not tried again.
func believeInOneToken(ctx context.Context, clerk *Clerk, player Player, short YesNo) (belief float64, given bool, err error) {
	q := Question[struct{}]{
		Key: short.Key, Role: short.Role, About: short.About,
		Text: Whole(short.System, short.Prompt),
	}
	if q, err = named(clerk, player, q, nil); err != nil {
		return 0, false, err
	}
	q.Key += oneTokenSuffix
	past := clerk.history(q.Key, player.Model)
	for past.answered == nil && (len(past.failed) == 0 || len(past.failed) == 1 && thoughtAnyway(past.failed[0])) && !clerk.needsMoreTokens(player) {
		call, request, err := prepare(clerk, player, q, history{all: past.all})
		if err != nil {
			return 0, false, err
		}
		request.OneToken, request.MaxTokens, request.Spare = true, 1, 0
		if err := clerk.attempt(ctx, player, q.About, call, request, requireYesOrNo); err != nil {
			return 0, false, err
		}
		past = clerk.history(q.Key, player.Model)
	}
	clerk.settle(past, nil)
	if past.answered == nil {
		return 0, false, nil
	}
	if past.answered.Yes != nil {
		return *past.answered.Yes, true, nil
	}
	if yes, _ := llm.YesOrNo(past.answered.Reply); yes {
		return 1, true, nil
	}
	return 0, true, nil
}

func requireYesOrNo(reply string) error {
	if _, ok := llm.YesOrNo(reply); !ok {
		return errors.New("the reply is neither yes nor no")
	}
	return nil
}

func (c *Clerk) needsMoreTokens(player Player) bool {
	return slices.ContainsFunc(c.Calls(), func(call run.Call) bool {
		return call.Model == player.Model && strings.HasSuffix(call.Key, oneTokenSuffix) && call.Error != "" && retryable(call) && !thoughtAnyway(call)
	})
}
