// Package llm asks language models one question at a time.
//
// A nil error means a whole reply: the model stopped by itself and said something.
// Anything else is a [*Fault], so that a failure can never pass for an answer.
package llm

import (
	"context"
	"encoding/json"
	"net/http"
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
	// MayThink leaves thinking to the model's default. Otherwise it is turned
	// off, which is cheaper but makes some models ignore the schema.
	MayThink bool `json:"may_think,omitempty"`
	// OneToken asks Ollama for the first token of a yes or a no, with its probability.
	OneToken bool `json:"one_token,omitempty"`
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

// HTTPClient goes only where it is sent: it uses no proxy and follows no redirect.
// Deadlines come from each request's context.
func HTTPClient() *http.Client {
	return clientOver(&http.Transport{IdleConnTimeout: 30 * time.Second, ForceAttemptHTTP2: true})
}

func clientOver(transport http.RoundTripper) *http.Client {
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// headerKeeper remembers a response's headers, which the libraries' errors leave out.
type headerKeeper struct {
	next   http.RoundTripper
	header http.Header
}

func (k *headerKeeper) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := k.next.RoundTrip(request)
	if err == nil {
		k.header = response.Header
	}
	return response, err
}

// SharedPrefix is the number of bytes that two prompts start with. A local server need not read those again.
func SharedPrefix(a, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
