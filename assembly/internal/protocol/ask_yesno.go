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

// A yesNo is a narrow question. Its text must end by asking for yes or no.
type yesNo struct {
	key, role, about string
	system, prompt   string
}

// believe returns the player's belief that the answer is yes, from 0 to 1. That is the probability of
// the word where the server gives it, and else the plain answer, asked for as any other reply is.
func believe(ctx context.Context, s *Session, player Player, q yesNo) (float64, error) {
	if player.OneToken {
		if belief, given, err := believeInOneToken(ctx, s, player, q); given || err != nil {
			return belief, err
		}
	}
	type word string
	type reply struct {
		Answer word `json:"answer"`
	}
	got, err := ask(ctx, s, player, question[reply]{
		key: q.key, role: q.role, about: q.about, tokens: 30, choices: []choice{oneOf[word]("yes", "no")},
		text: func(int) (string, string, error) {
			return q.system, q.prompt + ` Reply with one line of JSON, with the key "answer".`, nil
		},
	})
	if got.Answer == "yes" {
		return 1, err
	}
	return 0, err
}

// believeInOneToken tries once, and again if that shows that the model must think.
// A model that has once begun with another word is not tried again.
func believeInOneToken(ctx context.Context, s *Session, player Player, short yesNo) (belief float64, given bool, err error) {
	q := question[struct{}]{
		key: short.key, role: short.role, about: short.about,
		text: func(int) (string, string, error) { return short.system, short.prompt, nil },
	}
	if s.trial != nil {
		if q, err = inTrial(s.trial, player, q, nil); err != nil {
			return 0, false, err
		}
	}
	q.key += oneTokenSuffix
	past := s.history(q.key, player.Model)
	for past.answered == nil && (len(past.failed) == 0 || len(past.failed) == 1 && thoughtAnyway(past.failed[0])) && !s.needsMoreTokens(player) {
		call, request, err := prepare(s, player, q, history{total: past.total})
		if err != nil {
			return 0, false, err
		}
		request.OneToken, request.MaxTokens, request.Spare = true, 1, 0
		if err := s.attempt(ctx, player, q.about, call, request, requireYesOrNo); err != nil {
			return 0, false, err
		}
		past = s.history(q.key, player.Model)
	}
	if s.charge(past, nil); past.answered == nil {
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

func (s *Session) needsMoreTokens(player Player) bool {
	return slices.ContainsFunc(s.Calls(), func(call run.Call) bool {
		return call.Model == player.Model && strings.HasSuffix(call.Key, oneTokenSuffix) && call.Error != "" && retryable(call) && !thoughtAnyway(call)
	})
}
