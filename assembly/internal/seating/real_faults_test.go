package seating

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"dissonance/assembly/internal/llm"
	"dissonance/configs"
)

const tinyManifest = "manifests/registry.ollama.ai/library/smollm2/135m"

func tinyRequest() llm.Request {
	return llm.Request{Model: "smollm2:135m", Prompt: "Is ice cold?", Schema: json.RawMessage(`{"enum":["yes","no"]}`), Context: 512, MaxTokens: 40}
}

// ownServer starts a real Ollama on a copy of the smallest test model, and returns it with the path of the copy's weights.
func ownServer(t *testing.T) (host *url.URL, weights string) {
	t.Helper()
	realServer(t)
	program, err := exec.LookPath("ollama")
	from, to := os.Getenv("DISSONANCE_TEST_MODELS"), t.TempDir()
	if err != nil || from == "" {
		t.Skip("it needs Ollama's program on PATH, and its folder of models in DISSONANCE_TEST_MODELS")
	}
	carry := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(from, name))
		if err != nil || os.MkdirAll(filepath.Dir(filepath.Join(to, name)), 0o700) != nil || os.WriteFile(filepath.Join(to, name), data, 0o600) != nil {
			t.Fatalf("cannot copy %s: %v", name, err)
		}
		return data
	}
	manifest := gjson.ParseBytes(carry(tinyManifest))
	for _, layer := range append(manifest.Get("layers").Array(), manifest.Get("config")) {
		name := "blobs/" + strings.Replace(layer.Get("digest").String(), ":", "-", 1)
		carry(name)
		if strings.HasSuffix(layer.Get("mediaType").String(), ".model") {
			weights = filepath.Join(to, name)
		}
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("OLLAMA_MODELS", to)
	server, err := startPrivate(t.Context(), program, configs.Default().Ollama)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	return server.URL, weights
}

func TestRealModelThatCannotLoad(t *testing.T) {
	host, weights := ownServer(t)
	if err := os.Truncate(weights, 20<<20); err != nil {
		t.Fatal(err)
	}
	if reply, err := llm.NewOllama(host).Chat(t.Context(), tinyRequest(), nil); llm.KindOf(err) != llm.Broken {
		t.Errorf("got %q, %v", reply.Content, err)
	}
}

func TestRealFullQueue(t *testing.T) {
	t.Setenv("OLLAMA_MAX_QUEUE", "1")
	host, _ := ownServer(t)
	const callers = 8
	var refused, answered atomic.Int32
	counter := httputil.NewSingleHostReverseProxy(host)
	counter.ModifyResponse = func(response *http.Response) error {
		if response.StatusCode == http.StatusServiceUnavailable {
			refused.Add(1)
		}
		return nil
	}
	front := httptest.NewServer(counter)
	defer front.Close()
	address, _ := url.Parse(front.URL)
	var all sync.WaitGroup
	for range callers {
		all.Go(func() {
			if _, err := llm.NewOllama(address).Chat(t.Context(), tinyRequest(), nil); err == nil {
				answered.Add(1)
			} else if llm.KindOf(err) != llm.Unavailable {
				t.Error(err)
			}
		})
	}
	all.Wait()
	// With no retry, each refusal would cost one caller its answer.
	if refused.Load() == 0 || refused.Load()+answered.Load() <= callers {
		t.Errorf("%d refusals, and %d of %d callers answered", refused.Load(), answered.Load(), callers)
	}
}
