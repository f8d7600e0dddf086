package seating

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/ollama/ollama/api"

	"dissonance/configs"
	"dissonance/selector"
)

// fakeOllama describes each model with the given reply, or fails for an empty one.
// A key that ends in " verbose" holds the reply to a verbose request.
func fakeOllama(t *testing.T, shows map[string]string) (host *url.URL, asked *atomic.Int32) {
	asked = new(atomic.Int32)
	mux := http.NewServeMux()
	mux.HandleFunc("/api/version", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"version": "0.24.0"}`) })
	mux.HandleFunc("/api/ps", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"models": [{"name": "qwen3:8b", "size": 2000000000, "context_length": 4096}]}`)
	})
	mux.HandleFunc("/api/tags", func(w http.ResponseWriter, _ *http.Request) {
		var list api.ListResponse
		for _, name := range slices.Sorted(maps.Keys(shows)) {
			if !strings.HasSuffix(name, " verbose") {
				list.Models = append(list.Models, api.ListModelResponse{Name: name, Digest: "digest of " + name, Size: 1e9})
			}
		}
		_ = json.NewEncoder(w).Encode(list)
	})
	mux.HandleFunc("/api/show", func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		var request api.ShowRequest
		_ = json.NewDecoder(r.Body).Decode(&request)
		if request.Verbose {
			request.Model += " verbose"
		}
		if shows[request.Model] == "" {
			http.Error(w, `{"error": "bad magic"}`, http.StatusInternalServerError)
		}
		fmt.Fprint(w, shows[request.Model])
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	host, _ = url.Parse(server.URL)
	return host, asked
}

func chatModel(billions int, fields string) string {
	return fmt.Sprintf(`{"capabilities": ["completion"], "modelfile": "# FROM x\nFROM C:\\blobs\\sha256-ab%d\r\n", "model_info": {
		"general.architecture": "a", "general.parameter_count": %[1]d000000000, "a.block_count": 4, "a.context_length": 32768,
		"a.embedding_length": 1024, "a.attention.head_count": 16%s}}`, billions, fields)
}

func roomySettings(t *testing.T) configs.Settings {
	settings := configs.Default()
	settings.Assembly.TimeBudget = configs.Duration(24 * time.Hour)
	if err := errors.Join(settings.Machine.RAM.Set("64GiB"), settings.Machine.VRAM.Set("0")); err != nil {
		t.Fatal(err)
	}
	return settings
}

func TestInventory(t *testing.T) {
	host, asked := fakeOllama(t, map[string]string{
		"a-plain":          chatModel(1, ""),
		"b-mixture":        chatModel(2, `, "a.attention.head_count_kv": 4, "a.attention.key_length": 128, "a.expert_count": 32, "a.expert_used_count": 4, "general.base_model.0.name": "Qwen3 30B"`),
		"c-hybrid":         chatModel(3, `, "a.attention.head_count_kv": null`),
		"c-hybrid verbose": chatModel(3, `, "a.attention.head_count_kv": [0, 0, 0, 4]`),
		"d-embedder":       `{"capabilities": ["embedding"]}`,
		"e-broken":         "",
		"f-stub":           `{"capabilities": ["completion"], "remote_host": "https://example.com", "remote_model": "glm-5"}`,
		"g:120b-cloud":     "",
	})
	board := openBoard(t)
	models, err := Inventory(t.Context(), board, host)
	if err != nil {
		t.Fatal(err)
	}
	want := []selector.Facts{
		{Chat: true, Parameters: 1e9, Architecture: "a", Weights: "ab1", Shape: selector.Shape{Layers: 4, KVHeads: []int{16}, HeadWidth: 128, Context: 32768}},
		{Chat: true, Parameters: 2e9, Architecture: "a", Weights: "ab2", Origins: []selector.Origin{{Field: "general.base_model.0.name", Name: "Qwen3 30B"}},
			Shape: selector.Shape{Layers: 4, KVHeads: []int{4}, HeadWidth: 256, Context: 32768, ActiveExperts: 0.125}},
		{Chat: true, Parameters: 3e9, Architecture: "a", Weights: "ab3", Shape: selector.Shape{Layers: 4, KVHeads: []int{0, 0, 0, 4}, HeadWidth: 128, Context: 32768}},
		{},
	}
	for i, facts := range want {
		if diff := cmp.Diff(facts, models[i].Facts); diff != "" {
			t.Errorf("%s: %s", models[i].Name, diff)
		}
	}
	if !strings.Contains(models[4].Unreadable, "bad magic") || !models[5].Cloud || models[5].Remote != "glm-5" || !models[6].Cloud {
		t.Errorf("the last three are %+v", models[4:])
	}

	asked.Store(0)
	again, err := Inventory(t.Context(), board, host)
	if diff := cmp.Diff(models, again); err != nil || diff != "" || asked.Load() != 2 {
		t.Errorf("the second inventory asked %d times, not only about the broken model and the stub: %v %s", asked.Load(), err, diff)
	}
}

func TestSurvey(t *testing.T) {
	host, _ := fakeOllama(t, map[string]string{
		"gpt-oss:20b": chatModel(20, ""), "qwen3:8b": chatModel(8, ""), "bge:latest": `{"capabilities": ["embedding"]}`,
	})
	board := openBoard(t)
	for member, want := range map[string]string{
		"":                  "[google] gpt-oss:20b independent qwen3:8b",
		"gpt-oss:20b":       "[google openai] qwen3:8b independent gpt-oss:20b",
		"codex:":            "[google openai] qwen3:8b independent -",
		"openai:gpt-5":      "[google openai] qwen3:8b independent -",
		"openai:qwen3-max":  "[google qwen] gpt-oss:20b independent -",
		"openai:prod-7":     "[google] gpt-oss:20b unverified -",
		"anthropic:model-x": "[anthropic google] gpt-oss:20b independent -",
		"qwen3:8":           `did you mean "qwen3:8b"?`,
		"bge":               "not a chat model",
	} {
		settings := roomySettings(t)
		settings.Members.Model = member
		plan, err := Survey(t.Context(), board, settings, host, []selector.Use{{Model: "gemini-3-pro", Events: 1}}, nil)
		if input, ok := errors.AsType[*configs.InputError](err); ok && strings.Contains(input.Error(), want) {
			continue
		} else if err != nil {
			t.Fatalf("%q: %v", member, err)
		}
		members := "-"
		if plan.Members != nil {
			members = plan.Members.Model
		}
		if got := fmt.Sprintf("%v %s %s %s", plan.Avoid, plan.Seats[0].Model, plan.Seats[0].Tier, members); got != want {
			t.Errorf("%q: got %s, want %s", member, got, want)
		}
		if len(plan.Viable) != 2 || !slices.Equal(plan.Loaded, []string{"qwen3:8b"}) || !strings.Contains(plan.Hint, "dissonance setup") {
			t.Errorf("%q: %+v", member, plan)
		}
	}
}

func TestSpeeds(t *testing.T) {
	board := openBoard(t)
	record := func(digest string, read, wrote int) {
		if err := RecordSpeed(t.Context(), board, digest, read, time.Second, wrote, time.Second); err != nil {
			t.Fatal(err)
		}
	}
	record("recovered", 10, 10)
	for range keptCalls {
		record("recovered", 100, 50)
	}
	record("averaged", 100, 10)
	record("averaged", 300, 2) // too few written to time
	record("unwritten", 40, 0)
	want := map[string]selector.Speed{"recovered": {Read: 100, Write: 50}, "averaged": {Read: 200, Write: 10}, "unwritten": {Read: 40}}
	if got, err := measuredSpeeds(t.Context(), board, time.Now()); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := measuredSpeeds(t.Context(), board, time.Now().Add(speedLife+time.Hour)); err != nil || len(got) > 0 {
		t.Errorf("old timings still count: %v, %v", got, err)
	}
}

func TestSpeedsAreKeptForEachMachine(t *testing.T) {
	here, there := SpeedKey(&url.URL{Host: "127.0.0.1:1"}, "digest"), SpeedKey(&url.URL{Host: "gpu-box.invalid:1"}, "digest")
	if private := SpeedKey(&url.URL{Host: "localhost:2"}, "digest"); here == there || here != private {
		t.Errorf("the keys are %s and %s here, and %s there", here, private, there)
	}
}

func TestAnotherHostIsNotProbed(t *testing.T) {
	for host, want := range map[string]bool{"localhost:1": true, "127.0.0.2:1": true, "[::1]:1": true, "gpu-box.invalid:1": false, "192.0.2.99:1": false} {
		if got := IsLocal(&url.URL{Host: host}); got != want {
			t.Errorf("IsLocal(%s) = %v", host, got)
		}
	}
	scene := Scene{}
	scene.measure(unseen(), configs.Machine{})
	if !scene.Machine.Unknown || len(scene.Notes) != 1 {
		t.Errorf("with no sizes stated: %+v", scene)
	}
	scene.measure(unseen(), roomySettings(t).Machine)
	if scene.Machine.Unknown || scene.Machine.RAM.Free != 64<<30 || len(scene.Notes) > 0 {
		t.Errorf("with sizes stated: %+v", scene)
	}
}
