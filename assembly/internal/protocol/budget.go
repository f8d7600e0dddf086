package protocol

import (
	"fmt"
	"time"

	"dissonance/assembly/internal/llm"
)

// spending is tokens and money, spent or set aside.
type spending struct {
	tokens  int
	dollars float64
}

// reserve sets aside the most that a call can take, so that calls made side by side cannot overspend
// together. It returns an error if that would pass a limit, and otherwise the function that gives it back.
func (s *Session) reserve(player Player, request llm.Request) (release func(), err error) {
	sent := estimateTokens(request.System + request.Prompt)
	most := spending{sent + request.MaxTokens, (float64(sent)*player.InputPrice + float64(request.MaxTokens)*player.OutputPrice) / 1e6}
	s.mu.Lock()
	defer s.mu.Unlock()
	var spent spending
	for _, call := range s.calls {
		spent.tokens, spent.dollars = spent.tokens+call.PromptTokens+call.OutputTokens, spent.dollars+call.Dollars
	}
	switch limit := s.Budget; {
	case limit.Tokens > 0 && spent.tokens+s.reserved.tokens+most.tokens > limit.Tokens:
		return nil, fmt.Errorf("the run has used %d tokens, and its next call could pass budget.tokens (%d); raise that setting", spent.tokens, limit.Tokens)
	case limit.Dollars > 0 && spent.dollars+s.reserved.dollars+most.dollars > limit.Dollars:
		return nil, fmt.Errorf("the run has cost $%.2f, and its next call could pass budget.dollars ($%.2f); raise that setting", spent.dollars, limit.Dollars)
	case s.timeLeft() <= 0:
		return nil, s.outOfTime()
	}
	s.reserved = spending{s.reserved.tokens + most.tokens, s.reserved.dollars + most.dollars}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.reserved = spending{s.reserved.tokens - most.tokens, s.reserved.dollars - most.dollars}
	}, nil
}

func (s *Session) timeLeft() time.Duration {
	if s.Budget.Time == 0 {
		return 24 * time.Hour
	}
	return time.Duration(s.Budget.Time) - s.claim.Elapsed()
}

func (s *Session) outOfTime() error {
	return fmt.Errorf("the run has reached budget.time (%s); raise that setting", s.Budget.Time)
}
