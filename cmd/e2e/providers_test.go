package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"dissonance/assembly/run"
)

const providerKey = "key-for-the-test-provider"

// A fakeProvider speaks OpenAI's protocol. It holds each vote until a second is under way, so a serial caller would hang.
type fakeProvider struct {
	mutex sync.Mutex
	chats []chat
	once  sync.Once
	votes int
	pair  chan struct{}
}

func (w *world) withProvider(settings string) *fakeProvider {
	f := &fakeProvider{pair: make(chan struct{})}
	server := httptest.NewServer(f)
	w.t.Cleanup(server.Close)
	w.Env = append(w.Env, "HOUSE_KEY="+providerKey)
	w.Settings(fmt.Sprintf("%s\n[providers.house]\nurl = %q\nkey_env = \"HOUSE_KEY\"\ninput_price = 10.0\noutput_price = 100.0\n", settings, server.URL))
	return f
}

func (f *fakeProvider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	request := gjson.ParseBytes(body)
	c := chat{System: request.Get("messages.0.content").String(), Prompt: request.Get("messages.1.content").String(), Schema: request.Get("response_format.json_schema.schema")}
	f.mutex.Lock()
	f.chats = append(f.chats, c)
	if c.Asks("vote") {
		f.votes++
		if f.votes == 2 {
			f.once.Do(func() { close(f.pair) })
		}
	}
	f.mutex.Unlock()
	if c.Asks("vote") {
		<-f.pair
	}
	if r.Header.Get("Authorization") != "Bearer "+providerKey {
		w.WriteHeader(http.StatusUnauthorized)
	}
	fmt.Fprintf(w, `{"choices":[{"message":{"content":%q},"finish_reason":"stop"}],"usage":{"prompt_tokens":900,"completion_tokens":10}}`,
		"```json\n"+c.Reply("response", `"rebut"`, "quote", `"Drop the old table"`)+"\n```")
}

const remoteMembers = "[members]\nmodel = \"house:claude-opus-4-6\"\n"

func TestRemoteMembersWithALocalSeat(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels)
	provider := w.withProvider(remoteMembers)
	out, _ := w.Exits(0, "convene", troubledUntil, "--dry-run", "--json")
	plan := decodeJSON[run.Plan](t, out)
	list, _ := w.Exits(0, "list", "--json")
	equal(t, "calls and runs after a dry run", fmt.Sprint(len(provider.chats), len(w.Ollama.Chats()), " ", strings.TrimSpace(list)), "0 0 []")

	r := w.Convene(0)
	equal(t, "seating", r.Seat.String()+"; "+r.Members.Model, plan.Seat.String()+"; house:claude-opus-4-6")
	equal(t, "the seat", r.Seat.String(), "granite3.3:2b (IBM), independent")
	equal(t, "local calls, two for each package", len(w.Ollama.Chats()), 6)
	equal(t, "the cost", fmt.Sprintf("%.2f", r.Usage.Dollars), fmt.Sprintf("%.2f", 0.01*float64(len(provider.chats))))
	for _, c := range provider.chats {
		equal(t, "the evidence sent, against the dry run's", c.System, plan.Outgoing[0].System)
		if prompt, _, _ := strings.Cut(c.Prompt, "\n\nReply with JSON that fits"); c.Asks("lesson") {
			equal(t, "whether the dry run showed "+prompt, strings.Contains(strings.Join(plan.Outgoing[0].Prompts, ""), prompt), true)
		}
	}
	files, _ := filepath.Glob(w.DB + "*")
	for _, file := range files {
		data, _ := os.ReadFile(file)
		equal(t, "whether the key is in "+file, strings.Contains(string(data), providerKey), false)
	}

	w.Ollama.Install("")
	equal(t, "the seat with only a remote member", w.Convene(0).Seat.String(), "house:claude-opus-4-6 (Anthropic), in-lineage")
	w.Env = nil
	_, errs := w.Exits(2, "convene", troubledUntil)
	mustContain(t, errs, "HOUSE_KEY is not set")
	w.Settings("")
	w.Ollama.Install(twoModels)
	out, _ = w.Exits(0, "convene", troubledUntil, "--dry-run")
	mustContain(t, out, "Nothing would leave this machine")
}

func TestARoleCanHaveItsOwnProvider(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoModels)
	w.withProvider("[seat]\navoid = [\"anthropic\"]\n[roles]\ninquisitor = \"house:gpt-5\"\nModerator = \"granite3.3:2b\"")
	r := w.Run(0, "critique", w.Write("plan.md", signedPlan), "--protocol=disagreement")
	equal(t, "the Inquisitor and the Moderator", r.Seat.String()+" "+r.Review.Roles[2].Model, "house:gpt-5 (OpenAI), independent granite3.3:2b")
	w.Settings("[roles]\ninquisiter = \"granite3.3:2b\"")
	_, errs := w.Exits(2, "critique", "README.md")
	mustContain(t, errs, "inquisitor")
}

func TestABudgetStopsARunThatCanThenGoOn(t *testing.T) {
	t.Parallel()
	for setting, within := range map[string]func(run.Usage) bool{
		"tokens = 5000": func(u run.Usage) bool { return u.Calls > 0 && u.PromptTokens+u.OutputTokens <= 5000 },
		"dollars = 0.1": func(u run.Usage) bool { return u.Calls > 0 && u.Dollars <= 0.1 },
		`time = "1ms"`:  func(u run.Usage) bool { return u.Calls == 0 },
	} {
		w := troubled(t, twoModels)
		provider := w.withProvider(remoteMembers + "[budget]\n" + setting)
		provider.once.Do(func() { close(provider.pair) })
		r := w.Convene(1)
		mustContain(t, r.Reason, "budget."+strings.Fields(setting)[0])
		if !within(r.Usage) {
			t.Errorf("with %s, the run used %+v", setting, r.Usage)
		}
		provider = w.withProvider(remoteMembers)
		provider.once.Do(func() { close(provider.pair) })
		equal(t, "status once the limit is lifted", w.Run(0, "resume").Status, run.Pending)
	}
}

func TestSetupOffersTheTeamsOwnCommand(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels)
	standIn := w.Write("bin/claude", "#!/bin/sh\nexit 1\n")
	w.Env = []string{"PATH=" + filepath.Dir(standIn) + string(os.PathListSeparator) + os.Getenv("PATH")}
	_, offer := w.Exits(0, "setup", "--yes", troubledUntil)
	mustContain(t, offer, "would be sent", "dissonance setup --members claude:")
	settings, _ := os.ReadFile(w.Conf)
	mustLack(t, string(settings), "claude")

	out, _ := w.Exits(0, "setup", "--yes", troubledUntil, "--members", "claude:", "--json")
	equal(t, "the members and the seat", gjson.Get(out, "[members.model,seat.model]").Raw, `["claude:","granite3.3:2b"]`)
	out, _ = w.Exits(0, "setup", "--yes", troubledUntil, "--members", "smollm2:1.7b", "--json")
	equal(t, "the members once they are changed", gjson.Get(out, "members.model").Str, "smollm2:1.7b")
	settings, _ = os.ReadFile(w.Conf)
	mustContain(t, string(settings), `ram = "64GiB"`)
}
