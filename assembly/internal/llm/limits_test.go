package llm

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ollama/ollama/api"
	"github.com/tidwall/gjson"

	"dissonance/configs"
)

// endless writes start, and then piece until its reader hangs up.
func endless(start, piece string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		for _, err := io.WriteString(w, start); err == nil && r.Context().Err() == nil; {
			_, err = io.WriteString(w, piece)
		}
	}
}

func remoteAt(t *testing.T, kind string, handler http.HandlerFunc) *Remote {
	t.Helper()
	client, err := NewRemote(configs.Provider{Kind: kind, URL: serve(t, handler).String()}, "some-model", "")
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// standInDoing returns a client whose command is this line of shell.
func standInDoing(t *testing.T, kind, line string) *Remote {
	t.Helper()
	if err := os.WriteFile(filepath.Join(standIn(t, kind, nil), kind), []byte("#!/bin/sh\n"+line+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	client, err := NewRemote(configs.Provider{Kind: kind}, "", "")
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestAReplyWithoutEndIsCutShort(t *testing.T) {
	words := strings.Repeat("word ", 2000)
	for name, client := range map[string]Client{
		"tokens":       fakeOllama(t, endless("", `{"message":{"content":"a"}}`+"\n")),
		"thinking":     fakeOllama(t, endless("", `{"message":{"thinking":"`+words+`"}}`+"\n")),
		"empty chunks": fakeOllama(t, endless("", "{}\n")),
		"OpenAI":       remoteAt(t, configs.OpenAI, endless(`{"id":"`, words)),
		"Anthropic":    remoteAt(t, configs.Anthropic, endless(`{"id":"`, words)),
		"a command":    standInDoing(t, configs.Claude, "exec yes"),
	} {
		if reply, err := client.Chat(t.Context(), Request{MaxTokens: 100}, nil); KindOf(err) != Broken || reply.Content != "" {
			t.Errorf("%s: %d bytes, %v", name, len(reply.Content), err)
		}
	}
}

func TestAReplyThatTricklesIsGivenUp(t *testing.T) {
	client := fakeOllama(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		fmt.Fprintln(w, `{"message":{"content":"a"}}`)
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	client.patience = time.Millisecond
	if _, err := client.Chat(t.Context(), Request{MaxTokens: 100}, nil); KindOf(err) != TimedOut || !strings.Contains(err.Error(), "too slowly") {
		t.Error(err)
	}
}

func TestAStopThatTheServerIgnoresStillEndsTheReply(t *testing.T) {
	client := fakeOllama(t, endless(`{"message":{"content":"{}"}}`+"\n", `{"message":{"content":"\t"}}`+"\n"))
	if reply, err := client.Chat(t.Context(), Request{Schema: json.RawMessage(`{}`), MaxTokens: 100}, nil); err != nil || reply.Content != "{}" {
		t.Errorf("%q, %v", reply.Content, err)
	}
}

func TestThinkingDoesNotPassForSpeed(t *testing.T) {
	reply, err := fakeOllama(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, strings.Repeat(`{"message":{"thinking":"Hm"}}`+"\n", 200),
			`{"message":{"content":"{}"},"done":true,"done_reason":"stop","eval_count":2,"eval_duration":1000000000,"prompt_eval_duration":5}`)
	}).Chat(t.Context(), Request{}.Thinking("", 300), nil)
	if err != nil || reply.OutputTokens != 200 || reply.Write != 100*time.Second || reply.Read != 0 {
		t.Errorf("%+v, %v", reply, err)
	}
}

func TestErrorsThatComeInDisguise(t *testing.T) {
	const limited = `{"code":429,"message":"Provider returned error","metadata":{"raw":"slow down"}}`
	const result = `{"type":"result","subtype":"success","result":"Hello"}`
	for name, c := range map[string]struct {
		kind string
		turn turn
		want FaultKind
		says string
	}{
		"a reached limit":       {configs.OpenAI, turn{400, `{"error":{"message":"Could not finish the message because max_tokens or model output limit was reached."}}`}, CutOff, "limit"},
		"a rate limit in a 200": {configs.OpenAI, turn{200, `{"error":` + limited + `}`}, Unavailable, "slow down"},
		"one inside a choice":   {configs.OpenAI, turn{200, `{"choices":[{"message":{"content":"Hel"},"finish_reason":"error","error":` + limited + `}]}`}, Unavailable, "slow down"},
		"no credits in a 200":   {configs.OpenAI, turn{200, `{"error":{"code":402,"message":"Add credits"}}`}, Account, "Add credits"},
		"a named error":         {configs.OpenAI, turn{200, `{"error":{"code":"rate_limit_exceeded","message":"Later"}}`}, Unavailable, "Later"},
		"no error":              {configs.OpenAI, turn{200, `{"error":null,"choices":[{"message":{"content":"Hello"},"finish_reason":"stop"}]}`}, "", "Hello"},
		"verbose mode":          {configs.Claude, turn{0, `[{"type":"system","subtype":"init"},` + result + `,{"type":"system"}]`}, "", "Hello"},
		"a list with no result": {configs.Claude, turn{0, `[{"type":"system","subtype":"success"}]`}, Broken, "not the JSON"},
		"a list of errors":      {configs.Claude, turn{1, `{"subtype":"error_during_execution","is_error":true,"errors":["Not logged in"]}`}, Account, "Not logged in"},
		"only a status":         {configs.Claude, turn{1, `{"subtype":"success","is_error":true,"api_error_status":529,"result":"Try later"}`}, Unavailable, "Try later"},
	} {
		reply, err := scripted(t, c.kind, "0", c.turn, c.turn, c.turn, c.turn).Chat(t.Context(), Request{MaxTokens: 9}, nil)
		if KindOf(err) != c.want || !strings.Contains(fmt.Sprint(reply.Content, err), c.says) {
			t.Errorf("%s: %q, %v", name, reply.Content, err)
		}
	}
}

func TestAnOlderCodexIsRunWithoutTheKeyThatItLacks(t *testing.T) {
	client := standInDoing(t, configs.Codex, `case "$*" in *agents.enabled*) echo 'invalid type: boolean, expected struct AgentRoleToml' >&2; exit 1;; esac
printf '%s\n' '`+dialects()[configs.Codex].whole.body+"'")
	if reply, err := client.Chat(t.Context(), Request{}, nil); err != nil || reply.Content != "Hello" {
		t.Errorf("%q, %v", reply.Content, err)
	}
}

const reasonsThenAnswer = `{"type":"object","additionalProperties":false,"required":["reasons","answer"],"properties":{` +
	`"reasons":{"type":"array","items":{"type":"string"},"minItems":2,"maxItems":3},"answer":{"type":"string","enum":["yes","no"]}}}`

// refusing returns a client whose server has the complaints to make before it answers, and the requests that it gets.
func refusing(t *testing.T, kind string, complaints ...string) (*Remote, *[]gjson.Result) {
	t.Helper()
	var requests []gjson.Result
	return remoteAt(t, kind, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/json")
		requests = append(requests, gjson.ParseBytes(body))
		if len(requests) > len(complaints) {
			fmt.Fprint(w, dialects()[kind].whole.body)
			return
		}
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error":{"message":%q}}`, complaints[len(requests)-1])
	}), &requests
}

func TestSchemasAreEnforced(t *testing.T) {
	for _, c := range []struct{ kind, schema, path, want string }{
		{configs.OpenAI, reasonsThenAnswer, "response_format.json_schema.[strict,schema.properties.reasons.maxItems]", "[true,3]"},
		{configs.OpenAI, `{"type":"object","properties":{"optional":{"type":"string"}}}`, "response_format.json_schema.strict", "false"},
		{configs.Anthropic, reasonsThenAnswer, "output_config.format.[type,schema.additionalProperties,schema.properties.@keys,schema.properties.reasons.[minItems,maxItems]]",
			`["json_schema",false,["reasons","answer"],[1]]`},
		{configs.Anthropic, "", "output_config", ""},
	} {
		client, requests := refusing(t, c.kind)
		request := Request{MaxTokens: 9}
		if c.schema != "" {
			request.Schema = json.RawMessage(c.schema)
		}
		if _, err := client.Chat(t.Context(), request, nil); err != nil || (*requests)[0].Get(c.path).Raw != c.want {
			t.Errorf("%s was sent %s: %v", c.kind, *requests, err)
		}
	}
}

func TestWhatAServerRefusesIsLeftOut(t *testing.T) {
	for _, kind := range []string{configs.OpenAI, configs.Anthropic} {
		client, requests := refusing(t, kind, "max_tokens is too large: 5100", "This model does not support structured outputs")
		_, err := client.Chat(t.Context(), Request{MaxTokens: 100, Schema: json.RawMessage(reasonsThenAnswer)}.Thinking("", ThinkingRoom), nil)
		var got []string
		for _, request := range *requests {
			got = append(got, fmt.Sprint(request.Get("max_tokens"), request.Get("response_format").Exists() || request.Get("output_config").Exists()))
		}
		if err != nil || fmt.Sprint(got) != "[5100 true 100 true 100 false]" || !strings.Contains((*requests)[2].Raw, "maxItems") {
			t.Errorf("%s: %s, %v", kind, got, err)
		}
	}
}

func TestRealThinkingModel(t *testing.T) {
	const model, prompt = "smollm3:3b", `Message: "the tests fail again after your commit". Does it report a failure? Answer yes or no.`
	host := realHost(t)
	if _, err := api.NewClient(host, HTTPClient()).Show(t.Context(), &api.ShowRequest{Model: model}); err != nil {
		t.Skip(model, "is not installed")
	}
	client, ask := NewOllama(host), Request{Model: model, System: "You read one message from a person to a coding agent.", Prompt: prompt, Seed: 1, Context: 2048, MaxTokens: 1, OneToken: true}
	defer func() { _ = client.Unload(t.Context(), model) }()
	if reply, err := client.Chat(t.Context(), ask, nil); err != nil || reply.Yes == nil || *reply.Yes < 0.5 {
		t.Errorf("in one token: %+v, %v", reply, err)
	}
	ask.OneToken, ask.MaxTokens, ask.Prompt = false, 30, prompt+` Reply with one line of JSON, with the key "answer".`
	ask.Schema = json.RawMessage(`{"type":"object","required":["answer"],"properties":{"answer":{"enum":["yes","no"]}}}`)
	for _, request := range []Request{ask, ask.Thinking("", 1500)} {
		reply, err := client.Chat(t.Context(), request, nil)
		t.Logf("may think %t: %d tokens in %s", request.MayThink, reply.OutputTokens, reply.Write)
		if err != nil || gjson.Get(reply.Content, "answer").String() != "yes" {
			t.Errorf("may think %t: %+v, %v", request.MayThink, reply, err)
		}
	}
}
