package llm

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"dissonance/configs"
)

const testKey = "sk-test-0123456789"

// A turn is one scripted response: an HTTP status and body, or a command's exit code and output.
type turn struct {
	code int
	body string
}

// dialect is how one provider says each thing.
type dialect struct {
	whole, empty, cutOff, refusal, limited, billing, login, overflow turn
}

func dialects() map[string]dialect {
	openAI := func(message, reason string) turn {
		return turn{200, fmt.Sprintf(`{"choices":[{"message":%s,"finish_reason":%q}],"usage":{"prompt_tokens":10,"completion_tokens":2}}`, message, reason)}
	}
	anthropic := func(text, reason string) turn {
		return turn{200, fmt.Sprintf(`{"content":[{"type":"text","text":%q}],"stop_reason":%q,"usage":{"input_tokens":10,"output_tokens":2}}`, text, reason)}
	}
	failure := func(status int, kind, message string) turn {
		return turn{status, fmt.Sprintf(`{"type":"error","error":{"type":%q,"message":%q}}`, kind, message)}
	}
	claude := func(code int, text, reason string) turn {
		return turn{code, fmt.Sprintf(`{"subtype":"success","is_error":%t,"result":%q,"stop_reason":%q,"usage":{"input_tokens":4,"cache_read_input_tokens":6,"output_tokens":2}}`, code != 0, text, reason)}
	}
	codex := func(text string) turn {
		return turn{0, fmt.Sprintf(`{"type":"item.completed","item":{"type":"agent_message","text":%q}}`+"\n"+`{"type":"turn.completed","usage":{"input_tokens":10,"output_tokens":2}}`, text)}
	}
	codexFails := func(message string) turn {
		return turn{1, fmt.Sprintf(`{"type":"turn.failed","error":{"message":%q}}`, message)}
	}
	ollama := func(text, reason string) turn {
		return turn{200, fmt.Sprintf(`{"message":{"content":%q},"done":true,"done_reason":%q,"prompt_eval_count":10,"eval_count":2}`, text, reason)}
	}
	return map[string]dialect{
		"ollama": {
			whole: ollama("Hello", "stop"), empty: ollama("", "stop"), cutOff: ollama("Hel", "length"), limited: turn{429, `{"error":"slow down"}`},
			billing: turn{402, `{"error":"pay"}`}, login: turn{401, `{"error":"no"}`}, overflow: turn{400, `{"error":"the input length exceeds the context length"}`},
		},
		configs.OpenAI: {
			openAI(`{"content":"Hello"}`, "stop"), openAI(`{}`, "stop"), openAI(`{"content":"Hel"}`, "length"), openAI(`{"refusal":"No."}`, "stop"),
			failure(429, "tokens", "Rate limit reached; see billing to raise it"), failure(429, "insufficient_quota", "Out of quota"),
			failure(401, "invalid_request_error", "Wrong key: "+testKey), failure(400, "invalid_request_error", "The maximum context length is 8192"),
		},
		configs.Anthropic: {
			anthropic("Hello", "end_turn"), anthropic("", "end_turn"), anthropic("Hel", "max_tokens"), anthropic("No.", "refusal"),
			failure(429, "rate_limit_error", "Slow down"), failure(400, "invalid_request_error", "Your credit balance is too low"),
			failure(401, "authentication_error", "Wrong key: "+testKey), failure(400, "invalid_request_error", "prompt is too long"),
		},
		configs.Claude: {
			claude(0, "Hello", "end_turn"), claude(0, "", "end_turn"), claude(0, "Hel", "max_tokens"), claude(0, "No.", "refusal"),
			claude(1, "API Error: 429", ""), claude(1, "Credit balance is too low", ""), claude(1, "Please run /login", ""), claude(1, "Prompt is too long", ""),
		},
		configs.Codex: {
			codex("Hello"), codex(""), codexFails("Incomplete response, reason: max_output_tokens"), codexFails("The prompt was flagged"),
			codexFails("last status: 429 Too Many Requests"), codexFails("You have hit your usage limit"), codexFails("401 Unauthorized"),
			codexFails("ran out of room in the context window"),
		},
	}
}

// scripted returns a client whose provider gives the turns in order, and hangs once they run out.
func scripted(t *testing.T, kind, wait string, turns ...turn) Client {
	t.Helper()
	provider := configs.Provider{Kind: kind, InputPrice: new(3.0), OutputPrice: new(15.0)}
	if provider.IsCommand() {
		standIn(t, kind, turns)
	} else {
		var calls atomic.Int32
		host := serve(t, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			n := int(calls.Add(1)) - 1
			if n >= len(turns) {
				<-r.Context().Done()
				return
			}
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Retry-After", wait)
			w.WriteHeader(turns[n].code)
			fmt.Fprint(w, turns[n].body)
		})
		if kind == "ollama" {
			return NewOllama(host)
		}
		t.Setenv("TEST_KEY", testKey)
		provider.URL, provider.KeyEnv = host.String(), "TEST_KEY"
	}
	client, err := NewRemote(provider, "some-model", "")
	if err != nil {
		t.Fatal(err)
	}
	client.backoff = time.Millisecond
	return client
}

// standIn puts a script first on PATH, and returns its folder, where it notes how it was run.
func standIn(t *testing.T, program string, turns []turn) string {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in is a shell script")
	}
	dir := t.TempDir()
	for _, variable := range []string{"HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"} {
		t.Setenv(variable, dir)
	}
	for _, variable := range configs.RouteVariables() {
		t.Setenv(variable, "")
	}
	script := fmt.Sprintf("#!/bin/sh\nd='%s'\n", dir) + `{ pwd; ls -A; printf '[%s]' "$@"; } >"$d/run"; cat >"$d/input"; env | grep -E '^(DISSONANCE_CODEX|ANTHROPIC_BASE|CLAUDE_CODE_USE)' >"$d/env"` + "\n"
	for i, turn := range turns {
		script += fmt.Sprintf("if mkdir \"$d/%d\" 2>/dev/null; then printf '%%s\\n' '%s'; exit %d; fi\n", i, turn.body, turn.code)
	}
	if err := os.WriteFile(filepath.Join(dir, program), []byte(script+"exec sleep 60\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	return dir
}

func TestEveryProvider(t *testing.T) {
	request := Request{System: "Be brief.", Prompt: "Greet me.", MaxTokens: 9}
	for kind, says := range dialects() {
		t.Run(kind, func(t *testing.T) {
			for want, turns := range map[FaultKind][]turn{
				Empty: {says.empty}, CutOff: {says.cutOff}, Refused: {says.refusal}, Account: {says.billing, says.login}, Overflow: {says.overflow},
			} {
				for _, one := range turns {
					if one.body == "" { // Ollama has no way to mark a refusal
						continue
					}
					_, err := scripted(t, kind, "", one, says.whole).Chat(t.Context(), request, nil)
					if KindOf(err) != want || strings.Contains(err.Error(), testKey) {
						t.Errorf("%s gave %v, want the fault %q with no key in it", one.body, err, want)
					}
				}
			}

			reply, err := scripted(t, kind, "0", says.limited, says.whole).Chat(t.Context(), request, nil)
			if err != nil || reply.Content != "Hello" || reply.PromptTokens != 10 || reply.OutputTokens != 2 {
				t.Errorf("after a rate limit: %+v, %v", reply, err)
			}
			if kind != "ollama" && reply.Dollars != 60e-6 {
				t.Errorf("the call cost %g", reply.Dollars)
			}

			ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
			defer cancel()
			if _, err := scripted(t, kind, "").Chat(ctx, request, nil); KindOf(err) != TimedOut {
				t.Errorf("silence gave %v", err)
			}
		})
	}
}

func TestRetryAfterIsHeeded(t *testing.T) {
	for _, kind := range []string{"ollama", configs.OpenAI, configs.Anthropic} {
		says := dialects()[kind]
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		if _, err := scripted(t, kind, "60", says.limited, says.whole).Chat(ctx, Request{MaxTokens: 9}, nil); KindOf(err) != TimedOut {
			t.Errorf("%s did not wait: %v", kind, err)
		}
		cancel()
		tomorrow := time.Now().Add(24 * time.Hour).UTC().Format(http.TimeFormat)
		if _, err := scripted(t, kind, tomorrow, says.limited, says.whole).Chat(t.Context(), Request{MaxTokens: 9}, nil); KindOf(err) != Unavailable {
			t.Errorf("%s should give up on a wait of a day: %v", kind, err)
		}
	}
}

func TestCommandsRunWithToolsOffInAnEmptyFolder(t *testing.T) {
	for kind, flags := range map[string][]string{
		configs.Claude: {"[--tools][]", "[--strict-mcp-config]", "[--no-session-persistence]", `[--settings][{"disableAllHooks":true}]`, "[--model=big]"},
		configs.Codex:  {"[--sandbox][read-only]", "[features.shell_tool=false]", "[--ignore-user-config]", "[--ephemeral]", "[agents.enabled=false]", "[--model=big]"},
	} {
		dir := standIn(t, kind, []turn{dialects()[kind].whole})
		client, _ := NewRemote(configs.Provider{Kind: kind}, "big", "")
		if _, err := client.Chat(t.Context(), Request{System: "Be brief.", Prompt: "$(secret plan)"}, nil); err != nil {
			t.Fatal(err)
		}
		noted, _ := os.ReadFile(filepath.Join(dir, "run"))
		input, _ := os.ReadFile(filepath.Join(dir, "input"))
		folder, args, _ := strings.Cut(string(noted), "\n")
		if !strings.Contains(folder, callFolder) || args[0] != '[' || strings.Contains(args, "secret") || string(input) != "Be brief.\n\n$(secret plan)" {
			t.Errorf("%s ran as %s with %q", kind, noted, input)
		}
		for _, flag := range flags {
			if !strings.Contains(args, flag) {
				t.Errorf("%s lacks %s", args, flag)
			}
		}
	}
}

func TestRealCompatibleEndpoints(t *testing.T) {
	host := realHost(t).String()
	for kind, address := range map[string]string{configs.OpenAI: host + "/v1", configs.Anthropic: host} {
		client, _ := NewRemote(configs.Provider{Kind: kind, URL: address}, "smollm2:135m", "")
		request := Request{System: "Answer in one word.", Prompt: "Is ice cold? Say yes or no.", MaxTokens: 400}
		if kind == configs.OpenAI {
			request.Schema = json.RawMessage(`{"type":"string","enum":["yes","no"]}`)
		}
		// So small a model may ramble to the limit, which is still the right way for a call to end.
		if reply, err := client.Chat(t.Context(), request, nil); err != nil && KindOf(err) != CutOff || reply.Content == "" || reply.PromptTokens == 0 {
			t.Errorf("%s: %+v, %v", kind, reply, err)
		}
		if _, err := client.Chat(t.Context(), Request{System: "Be thorough.", Prompt: "Write a long essay on rivers.", MaxTokens: 2}, nil); KindOf(err) != CutOff {
			t.Errorf("%s: a long reply gave %v", kind, err)
		}
		missing, _ := NewRemote(configs.Provider{Kind: kind, URL: address}, "no-such-model", "")
		if _, err := missing.Chat(t.Context(), request, nil); KindOf(err) != Broken {
			t.Errorf("%s: a missing model gave %v", kind, err)
		}
	}
}
