package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

const wholeReply = `{"message":{"content":"Hel"}}` + "\n" + `{"message":{"content":"lo"},"done":true,"done_reason":"stop","eval_count":2}`

func serve(t *testing.T, handler http.HandlerFunc) *url.URL {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	host, _ := url.Parse(server.URL)
	return host
}

func fakeOllama(t *testing.T, handler http.HandlerFunc) *Ollama {
	t.Helper()
	client := NewOllama(serve(t, handler))
	client.backoff = time.Millisecond
	return client
}

func TestOllamaFaults(t *testing.T) {
	for name, c := range map[string]struct {
		status int
		body   string
		want   FaultKind
		calls  int32
	}{
		"an empty 503":             {503, "", Unavailable, tries},
		"a full queue":             {503, `{"error":"server busy, please try again"}`, Unavailable, tries},
		"a stream with no end":     {200, `{"message":{"content":"{}"}}`, CutOff, 1},
		"a runner that dies":       {200, `{"message":{"content":"{"}}` + "\n" + `{"error":"unexpected EOF"}`, Unavailable, tries},
		"a reply that repeats":     {200, `{"message":{"content":"a"}}` + "\n" + `{"error":"prediction aborted, token repeat limit reached"}`, CutOff, 1},
		"a model that cannot load": {500, `{"error":"unable to load model"}`, Broken, 1},
		"a model that is gone":     {404, `{"error":"model not found"}`, Broken, 1},
		"a login":                  {401, `{"error":"unauthorized"}`, Account, 1},
		"only thinking":            {200, `{"message":{"thinking":"Hm."},"done":true,"done_reason":"stop"}`, Empty, 1},
		"thinking to the limit":    {200, `{"message":{"thinking":"Hm."},"done":true,"done_reason":"length"}`, CutOff, 1},
		"another reason":           {200, `{"message":{"content":"{}"},"done":true,"done_reason":"unload"}`, Broken, 1},
	} {
		t.Run(name, func(t *testing.T) {
			var calls atomic.Int32
			_, err := fakeOllama(t, func(w http.ResponseWriter, _ *http.Request) {
				calls.Add(1)
				w.WriteHeader(c.status)
				fmt.Fprint(w, c.body)
			}).Chat(t.Context(), Request{}, nil)
			if KindOf(err) != c.want || calls.Load() != c.calls {
				t.Errorf("got %v after %d calls, want %s after %d", err, calls.Load(), c.want, c.calls)
			}
		})
	}
}

func TestOllamaRetriesAndSendsItsLimits(t *testing.T) {
	var bodies []string
	client := fakeOllama(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies = append(bodies, string(body))
		if len(bodies) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		fmt.Fprint(w, wholeReply)
	})
	for _, mayThink := range []bool{false, true} {
		if reply, err := client.Chat(t.Context(), Request{Context: 4096, Seed: 7, MayThink: mayThink}, nil); err != nil || reply.Content != "Hello" {
			t.Fatalf("got %+v, %v", reply, err)
		}
	}
	for i, want := range map[int]string{1: "[4096,7,false,false,false]", 2: "[4096,7,false,false]"} {
		if got := gjson.Get(bodies[i], "[options.num_ctx,options.seed,truncate,shift,think]").Raw; got != want {
			t.Errorf("num_ctx, seed, truncate, shift and think are %s, want %s", got, want)
		}
	}
}

// A request would not show it, since Go never sends one for loopback through a proxy.
func TestNoProxyIsUsed(t *testing.T) {
	if transport, ok := HTTPClient().Transport.(*exchange).next.(*http.Transport); !ok || transport == http.DefaultTransport || transport.Proxy != nil {
		t.Error("the client would heed HTTP_PROXY")
	}
}

func TestAnInterruptIsNoFault(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := fakeOllama(t, func(http.ResponseWriter, *http.Request) { cancel() }).Chat(ctx, Request{}, nil)
	if !errors.Is(err, context.Canceled) || KindOf(err) != "" {
		t.Errorf("got %v", err)
	}
}

func realHost(t *testing.T) *url.URL {
	t.Helper()
	address := os.Getenv("DISSONANCE_TEST_OLLAMA")
	if address == "" {
		t.Skip("DISSONANCE_TEST_OLLAMA does not name an Ollama with the test models")
	}
	return &url.URL{Scheme: "http", Host: strings.TrimPrefix(address, "http://")}
}

func TestRealOllama(t *testing.T) {
	client := NewOllama(realHost(t))
	const model, yesOrNo = "smollm2:135m", `{"type":"string","enum":["yes","no"]}`
	for name, c := range map[string]struct {
		request Request
		want    FaultKind
	}{
		"a whole reply":    {Request{Model: model, Prompt: "Is ice cold?", Schema: json.RawMessage(yesOrNo), MaxTokens: 40}, ""},
		"thinking allowed": {Request{Model: model, Prompt: "Is ice cold?", Schema: json.RawMessage(yesOrNo), MaxTokens: 40, MayThink: true}, ""},
		"a long prompt":    {Request{Model: model, Prompt: strings.Repeat("word ", 900), MaxTokens: 5}, Overflow},
		"a long reply":     {Request{Model: model, Prompt: "Write a long essay on rivers.", MaxTokens: 3}, CutOff},
		"a missing model":  {Request{Model: "no-such-model", Prompt: "Hello", MaxTokens: 3}, Broken},
	} {
		c.request.Context = 512
		reply, err := client.Chat(t.Context(), c.request, nil)
		if KindOf(err) != c.want || (err == nil && !json.Valid([]byte(reply.Content))) {
			t.Errorf("%s: got %q, %v; want the fault %q", name, reply.Content, err, c.want)
		}
	}
	if err := client.Unload(t.Context(), model); err != nil {
		t.Error(err)
	}
}
