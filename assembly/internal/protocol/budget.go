package protocol

import (
	"fmt"
	"math"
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
	spent := s.spent()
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

// spent adds up the journal. The caller holds the lock.
func (s *Session) spent() (spent spending) {
	for _, call := range s.calls {
		spent.tokens, spent.dollars = spent.tokens+call.PromptTokens+call.OutputTokens, spent.dollars+call.Dollars
	}
	return spent
}

// affordable is the tokens that one call may be given to think in. All calls under way get half of what the budget has left,
// so that room which is seldom used does not end a run that could pay for its replies.
func (s *Session) affordable(player Player) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	spent, left := s.spent(), float64(math.MaxInt32)
	if s.Budget.Tokens > 0 {
		left = min(left, float64(s.Budget.Tokens-spent.tokens))
	}
	if s.Budget.Dollars > 0 && player.OutputPrice > 0 {
		left = min(left, 1e6*(s.Budget.Dollars-spent.dollars)/player.OutputPrice)
	}
	return int(max(left, 0)) / (2 * max(player.Parallel, 1))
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
