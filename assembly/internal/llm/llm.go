// Package llm asks language models one question at a time.
//
// A nil error means a whole reply: the model stopped by itself and said something.
// Anything else is a [*Fault], so that a failure can never pass for an answer.
package llm

import (
	"context"
	"encoding/json"
	"time"
)

// A Client answers requests. Progress, which may be nil, hears how many tokens have been written.
type Client interface {
	Chat(ctx context.Context, request Request, progress func(tokens int)) (Reply, error)
}

// Request is one question in a fresh context.
type Request struct {
	Model  string          `json:"model"`
	System string          `json:"system"`
	Prompt string          `json:"prompt"`
	Schema json.RawMessage `json:"schema,omitempty"`
	Seed   int             `json:"seed"`
	// Context is the size that a local model is loaded with. Changing it reloads the model.
	Context   int `json:"context"`
	MaxTokens int `json:"max_tokens"`
	// Spare is the part of MaxTokens that is room for thinking. A provider that refuses so high a limit is asked without it.
	Spare int `json:"spare,omitempty"`
	// MayThink lets the model think: at Level if it has levels, and else as it does by default.
	// Otherwise thinking is turned off, which is cheaper but makes some models ignore the schema.
	MayThink bool   `json:"may_think,omitempty"`
	Level    string `json:"level,omitempty"`
	// OneToken asks Ollama for the first token of a yes or a no, with its probability.
	// With MayThink, the answer is begun for the model, so that its turn to think has passed.
	OneToken bool `json:"one_token,omitempty"`
}

// ThinkingRoom is the tokens that a model gets on top of its reply, where it is expected to think.
const ThinkingRoom = 5000

// Thinking returns the request with so many more tokens to think in, at a level if the model has levels.
func (r Request) Thinking(level string, room int) Request {
	r.MayThink, r.Level, r.MaxTokens, r.Spare = true, level, r.MaxTokens+room, r.Spare+room
	return r
}

// Reply is what a model wrote and what that took. It is returned with a fault too, as far as it got.
type Reply struct {
	Content      string
	PromptTokens int
	OutputTokens int
	Dollars      float64
	// Yes is the probability of that answer to a one-token request, where the server gives it.
	Yes *float64
	// Load, Read and Write are the server's own timings, where it gives them.
	Load, Read, Write time.Duration
}

// SharedPrefix is the number of bytes that two prompts start with. A local server need not read those again.
func SharedPrefix(a, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
