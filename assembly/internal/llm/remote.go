package llm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"dissonance/configs"
)

// A transport makes one try at a call, and returns a [*Fault] if it fails.
type transport func(ctx context.Context, request Request) (Reply, error)

// Remote is a client of one model of a provider other than Ollama.
type Remote struct {
	provider configs.Provider
	model    string
	key      string
	send     transport
	backoff  time.Duration
}

// NewRemote returns a client of the provider's model. The key is read from the environment, and is kept only here.
// It refuses an agent's client that the project, if one is given, sends elsewhere than the user's own settings do.
func NewRemote(provider configs.Provider, model, project string) (r *Remote, err error) {
	r = &Remote{provider: provider, model: model, key: strings.TrimSpace(os.Getenv(provider.KeyEnv)), backoff: firstBackoff}
	if provider.KeyEnv != "" && r.key == "" {
		return nil, configs.Invalidf("%s is not set; put the key for %s there, or choose another model in settings", provider.KeyEnv, provider.Where())
	}
	switch provider.Kind {
	case configs.Anthropic:
		r.send = anthropicTransport(provider.URL, r.key)
	case configs.Claude:
		r.send, err = claudeTransport(project)
	case configs.Codex:
		r.send, err = codexTransport(project)
	default:
		r.send = openAITransport(provider.URL, r.key)
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// Chat asks the model. Not every provider enforces a schema, or all of it, so it is stated in the prompt too.
func (r *Remote) Chat(ctx context.Context, request Request, _ func(tokens int)) (Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, longestCall)
	defer cancel()
	request.Model = r.model
	if request.Schema != nil {
		request.Prompt += "\n\nReply with JSON that fits this schema, and nothing else:\n" + string(request.Schema)
	}
	reply, err := withRetries(ctx, r.backoff, func() (Reply, error) { return r.sendPlainer(ctx, &request) })
	if p := r.provider; p.InputPrice != nil {
		reply.Dollars = (float64(reply.PromptTokens)**p.InputPrice + float64(reply.OutputTokens)**p.OutputPrice) / 1e6
	}
	if fault, ok := errors.AsType[*Fault](err); ok && r.key != "" { // a server may quote the key that it refuses
		fault.Err = errors.New(strings.ReplaceAll(fault.Err.Error(), r.key, "[key]"))
	}
	if err == nil && strings.TrimSpace(reply.Content) == "" {
		err = faultf(Empty, "the model wrote nothing")
	}
	return reply, err
}

// sendPlainer sends the request, and again without the room for thinking or the enforced schema if that is what a server refuses.
func (r *Remote) sendPlainer(ctx context.Context, request *Request) (Reply, error) {
	for {
		reply, err := r.send(ctx, *request)
		switch kind := KindOf(err); {
		case r.provider.IsCommand() || reply.OutputTokens > 0 || kind != Broken && kind != Overflow && kind != Account:
			return reply, err
		case request.Spare > 0 && (kind == Overflow || saysLimit().MatchString(err.Error())):
			request.MaxTokens, request.Spare = request.MaxTokens-request.Spare, 0
		case request.Schema != nil && kind == Broken && saysSchema().MatchString(err.Error()):
			request.Schema = nil
		default:
			return reply, err
		}
	}
}

// What providers say when the status code alone would mislead, or there is none.
var (
	saysAccount     = pattern(`(?i)insufficient_quota|billing|credit balance|payment|\b40[123]\b|log ?in|logged in|api key|unauthorized|(usage|your|weekly) limit`)
	saysOverflow    = pattern(`(?i)context[ _](length|size|window)|prompt is too long`)
	saysUnavailable = pattern(`(?i)rate.?limit|overloaded|too many requests|\b(429|5\d\d)\b|disconnected|connection`)
	saysRefusal     = pattern(`(?i)usage polic|content.?filter|flagged`)
	saysCutOff      = pattern(`(?i)output limit was reached|output token maximum`)
	saysLimit       = pattern(`(?i)max[ _](completion[ _]|output[ _]|new[ _])?tokens`)
	saysSchema      = pattern(`(?i)schema|response.format|output.(config|format)|structured.output|grammar`)
)

func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

// faultOf classifies a provider's error by its HTTP status, which is zero if there is none, and its words.
func faultOf(status int, header http.Header, message string) *Fault {
	fault := &Fault{Kind: kindOfStatus(status), Err: fmt.Errorf("%.400s", strings.TrimSpace(message)), RetryAfter: retryAfter(header)}
	rateLimited := status == http.StatusTooManyRequests && !strings.Contains(message, "insufficient_quota")
	switch {
	case rateLimited || status >= http.StatusInternalServerError:
		fault.Kind = Unavailable
	case saysCutOff().MatchString(message):
		fault.Kind = CutOff
	case saysOverflow().MatchString(message):
		fault.Kind = Overflow
	case saysAccount().MatchString(message):
		fault.Kind = Account
	case saysRefusal().MatchString(message):
		fault.Kind = Refused
	case status == 0 && saysUnavailable().MatchString(message):
		fault.Kind = Unavailable
	}
	return fault
}

// retryAfter reads the header in either of its forms: seconds, or a date.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil {
		return time.Duration(min(seconds, 1e6) * float64(time.Second))
	}
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	return 0
}

// stopFault turns a reason for stopping, in any provider's word, into a fault unless the model simply finished.
func stopFault(reason string) error {
	switch reason {
	case "stop", "end_turn", "stop_sequence":
		return nil
	case "length", "max_tokens", "model_context_window_exceeded":
		return faultf(CutOff, "the reply reached its limit")
	case "refusal", "content_filter":
		return faultf(Refused, "the model declined to answer")
	}
	return faultf(Broken, fmt.Sprintf("the reply ended with the reason %q", reason))
}
