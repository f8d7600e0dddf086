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
func (c *Clerk) reserve(player Player, request llm.Request) (release func(), err error) {
	sent := EstimateTokens(request.System + request.Prompt)
	most := spending{sent + request.MaxTokens, (float64(sent)*player.InputPrice + float64(request.MaxTokens)*player.OutputPrice) / 1e6}
	c.mu.Lock()
	defer c.mu.Unlock()
	spent := c.spent()
	switch limit := c.Budget; {
	case limit.Tokens > 0 && spent.tokens+c.reserved.tokens+most.tokens > limit.Tokens:
		return nil, fmt.Errorf("the run has used %d tokens, and its next call could pass budget.tokens (%d); raise that setting", spent.tokens, limit.Tokens)
	case limit.Dollars > 0 && spent.dollars+c.reserved.dollars+most.dollars > limit.Dollars:
		return nil, fmt.Errorf("the run has cost $%.2f, and its next call could pass budget.dollars ($%.2f); raise that setting", spent.dollars, limit.Dollars)
	case c.timeLeft() <= 0:
		return nil, c.outOfTime()
	}
	c.reserved = spending{c.reserved.tokens + most.tokens, c.reserved.dollars + most.dollars}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.reserved = spending{c.reserved.tokens - most.tokens, c.reserved.dollars - most.dollars}
	}, nil
}

// spent adds up the journal. The caller holds the lock.
func (c *Clerk) spent() (spent spending) {
	for _, call := range c.calls {
		spent.tokens, spent.dollars = spent.tokens+call.PromptTokens+call.OutputTokens, spent.dollars+call.Dollars
	}
	return spent
}

// affordable is the tokens that one call may be given to think in. All calls under way get half of what the budget has left,
// so that room which is seldom used does not end a run that could pay for its replies.
func (c *Clerk) affordable(player Player) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	spent, left := c.spent(), float64(math.MaxInt32)
	if c.Budget.Tokens > 0 {
		left = min(left, float64(c.Budget.Tokens-spent.tokens))
	}
	if c.Budget.Dollars > 0 && player.OutputPrice > 0 {
		left = min(left, 1e6*(c.Budget.Dollars-spent.dollars)/player.OutputPrice)
	}
	return int(max(left, 0)) / (2 * max(player.Parallel, 1))
}

func (c *Clerk) timeLeft() time.Duration {
	if c.Budget.Time == 0 {
		return 24 * time.Hour
	}
	return time.Duration(c.Budget.Time) - c.claim.Elapsed()
}

func (c *Clerk) outOfTime() error {
	return fmt.Errorf("the run has reached budget.time (%s); raise that setting", c.Budget.Time)
}
