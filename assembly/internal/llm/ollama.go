package llm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/ollama/ollama/api"
)

const (
	// temperature is low enough to keep a small model on the facts, and high enough for seeds to differ.
	temperature = 0.4
	// longestCall bounds a call whose caller set no deadline.
	longestCall = time.Hour
)

// Ollama is a client of one Ollama server.
type Ollama struct {
	host              *url.URL
	transport         http.RoundTripper
	backoff, patience time.Duration
}

// NewOllama returns a client of the server at host.
func NewOllama(host *url.URL) *Ollama {
	return &Ollama{host: host, transport: direct(), backoff: firstBackoff, patience: usualPatience}
}

// Chat asks a model. A prompt that does not fit the context is an [Overflow], never cut.
func (o *Ollama) Chat(ctx context.Context, request Request, progress func(tokens int)) (Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, longestCall)
	defer cancel()
	return withRetries(ctx, o.backoff, func() (Reply, error) { return o.chat(ctx, request, progress) })
}

func (o *Ollama) chat(ctx context.Context, request Request, progress func(tokens int)) (Reply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s := &stream{request: request, progress: progress, patience: o.patience, giveUp: func() { cancel(errTrickles) }}
	defer s.close()
	client, kept := forOneReply(o.transport)
	err := api.NewClient(o.host, client).Chat(ctx, ollamaRequest(request), s.hear)
	reply, last := s.reply(), s.last
	if errors.Is(err, errStopped) {
		err, last.Done, last.DoneReason = nil, true, "stop"
	}
	switch {
	case errors.Is(err, errEndless) || kept.flooded():
		return Reply{OutputTokens: reply.OutputTokens}, &Fault{Kind: Broken, Err: errEndless}
	case !last.Done && errors.Is(context.Cause(ctx), errTrickles):
		return reply, &Fault{Kind: TimedOut, Err: errTrickles}
	case err != nil:
		return reply, ollamaFault(err, kept.header)
	case last.DoneReason == "length" && s.thought && !request.MayThink:
		return reply, faultf(CutOff, "the model reached its limit, as "+ThoughtAnyway)
	case !last.Done && s.chunks > 0: // an older Ollama also ends so when a model repeats one token, which the same seed would do again
		return reply, faultf(CutOff, "the reply broke off before it was done")
	case !last.Done: // the client reports no error for an empty 503
		return reply, faultf(Unavailable, "Ollama ended its reply before it was done")
	case last.DoneReason == "length" && request.OneToken: // that is its whole length
	case last.DoneReason == "length":
		return reply, faultf(CutOff, fmt.Sprintf("the reply reached its limit after %d tokens", reply.OutputTokens))
	case last.DoneReason != "stop":
		return reply, faultf(Broken, fmt.Sprintf("Ollama ended the reply with the reason %q", last.DoneReason))
	case strings.TrimSpace(reply.Content) == "":
		return reply, faultf(Empty, "the model wrote nothing")
	}
	return reply, nil
}

func ollamaRequest(request Request) *api.ChatRequest {
	chat := &api.ChatRequest{
		Model: request.Model, Format: request.Schema, Truncate: new(false), Shift: new(false),
		Options: map[string]any{
			"num_ctx": request.Context, "num_predict": request.MaxTokens,
			"seed": request.Seed, "temperature": temperature,
		},
	}
	if request.Schema != nil {
		chat.Options["stop"] = []string{runOfTabs}
	}
	if request.OneToken {
		chat.Logprobs, chat.TopLogprobs, chat.Options["temperature"] = true, likeliestTokens, 0
	}
	if request.System != "" {
		chat.Messages = append(chat.Messages, api.Message{Role: "system", Content: request.System})
	}
	chat.Messages = append(chat.Messages, api.Message{Role: "user", Content: request.Prompt})
	switch { // never true: that is a 400 on a model that cannot think
	case !request.MayThink:
		chat.Think = &api.ThinkValue{Value: false}
	case request.Level != "":
		chat.Think = &api.ThinkValue{Value: request.Level}
	}
	if request.MayThink && request.OneToken { // Ollama has a model go on with a last message of its own
		chat.Messages = append(chat.Messages, api.Message{Role: "assistant", Thinking: "I can answer at once.", Content: `My answer is "`})
	}
	return chat
}

func ollamaFault(err error, header http.Header) *Fault {
	if text := err.Error(); strings.Contains(text, "context length") || strings.Contains(text, "context size") {
		return &Fault{Kind: Overflow, Err: err}
	}
	if strings.Contains(err.Error(), "token repeat limit") { // the same seed would do it again
		return &Fault{Kind: CutOff, Err: err}
	}
	if status, ok := errors.AsType[api.StatusError](err); ok {
		return &Fault{Kind: kindOfStatus(status.StatusCode), Err: err, RetryAfter: retryAfter(header)}
	}
	if _, ok := errors.AsType[api.AuthorizationError](err); ok {
		return &Fault{Kind: Account, Err: err}
	}
	return &Fault{Kind: Unavailable, Err: err} // the connection failed, or the runner died in mid-reply
}

// Unload frees the memory that a model holds.
func (o *Ollama) Unload(ctx context.Context, model string) error {
	request := &api.GenerateRequest{Model: model, KeepAlive: &api.Duration{}}
	client, _ := forOneReply(o.transport)
	return api.NewClient(o.host, client).Generate(ctx, request, func(api.GenerateResponse) error { return nil })
}
