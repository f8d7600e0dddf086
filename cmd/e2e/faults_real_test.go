//go:build unix

package e2e

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net"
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
	"syscall"
	"testing"

	"github.com/ollama/ollama/api"
	"github.com/tidwall/gjson"

	"dissonance/assembly/run"
)

// smallestModelOnly makes a folder of models that holds smollm2:135m alone.
func smallestModelOnly(t *testing.T) string {
	from, to := os.Getenv("DISSONANCE_TEST_MODELS"), t.TempDir()
	if from == "" {
		t.Skip("DISSONANCE_TEST_MODELS does not name Ollama's folder of models")
	}
	manifests, _ := filepath.Glob(filepath.Join(from, "manifests", "*", "library", "smollm2", "135m"))
	if len(manifests) == 0 {
		t.Fatalf("smollm2:135m is not in %s", from)
	}
	manifest, copied := contents(t, manifests[0]), filepath.Join(to, strings.TrimPrefix(manifests[0], filepath.Clean(from)))
	err := errors.Join(os.MkdirAll(filepath.Dir(copied), 0o700), os.Mkdir(filepath.Join(to, "blobs"), 0o700))
	writeFile(t, copied, manifest)
	for _, digest := range append(gjson.GetBytes(manifest, "layers.#.digest").Array(), gjson.GetBytes(manifest, "config.digest")) {
		blob := filepath.Join("blobs", strings.Replace(digest.Str, ":", "-", 1))
		err = errors.Join(err, os.WriteFile(filepath.Join(to, blob), contents(t, filepath.Join(from, blob)), 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
	return to
}

// startOllama starts a real Ollama, and returns a way to kill it with its runner.
func (w *world) startOllama(address, models string) (kill func()) {
	cmd := exec.Command("ollama", "serve")
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.Home, "OLLAMA_HOST=" + address, "OLLAMA_MODELS=" + models, "OLLAMA_NO_CLOUD=1"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		w.t.Fatal(err)
	}
	kill = sync.OnceFunc(func() { _, _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL), cmd.Wait() })
	w.t.Cleanup(kill)
	client := api.NewClient(&url.URL{Scheme: "http", Host: address}, http.DefaultClient)
	w.await(func() string { return "Ollama" }, func() bool { return client.Heartbeat(w.t.Context()) == nil })
	// On a busy machine, threads that spin while they wait for each other take seconds for a token.
	oneThread := &api.CreateRequest{Model: "smollm2:135m", From: "smollm2:135m", Parameters: map[string]any{"num_thread": 1}}
	if err := client.Create(w.t.Context(), oneThread, func(api.ProgressResponse) error { return nil }); err != nil {
		w.t.Fatal(err)
	}
	return kill
}

// A tripwire is a reply's body. It calls trip once some tokens have passed, and the reply is not done.
type tripwire struct {
	io.ReadCloser
	seen string
	trip func()
}

func (w *tripwire) Read(p []byte) (int, error) {
	n, err := w.ReadCloser.Read(p)
	w.seen += string(p[:n])
	if strings.Count(w.seen, `"done":false`) >= 5 && !strings.Contains(w.seen, `"done":true`) {
		w.trip()
	}
	return n, err
}

func TestRealOllamaStoppedInMidReply(t *testing.T) {
	models, w := smallestModelOnly(t), troubled(t, "")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil || listener.Close() != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	kill := w.startOllama(address, models)

	// The relay only watches: when Ollama's connection breaks, so does the command's.
	relay := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	relay.ErrorLog = log.New(io.Discard, "", 0)
	relay.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	var tripped atomic.Bool
	relay.ModifyResponse = func(response *http.Response) error {
		response.Body = &tripwire{ReadCloser: response.Body, trip: func() { tripped.Store(true); kill() }}
		return nil
	}
	front := httptest.NewServer(relay)
	defer front.Close()
	w.Env = append(w.Env, "OLLAMA_HOST="+front.URL)
	w.Write("settings.toml", oneSignal)

	stopped := w.Convene(3)
	equal(t, "the stopped run", fmt.Sprint(stopped.Status, " ", len(stopped.Packages), " ", len(stopped.Objections)), "seat-unfilled 0 0")
	calls := w.transcript(stopped.ID).Transcript
	equal(t, "whether Ollama was killed, and its reply is on record as failed", tripped.Load() && len(calls) > 0 && calls[len(calls)-1].Fault != "", true)
	w.Exits(2, "ratify", stopped.ID, "--yes", "--accept-degraded")

	w.startOllama(address, models)
	resumed := w.Run(0, "resume", stopped.ID)
	equal(t, "the resumed run", fmt.Sprint(resumed.Status, " ", resumed.Seat.Model, " ", resumed.Objections[0].Source), fmt.Sprint(run.Pending, " smollm2:135m seat"))
	equal(t, "its evidence", resumed.Evidence.Hash, stopped.Evidence.Hash)
	w.Exits(0, "check")
}
